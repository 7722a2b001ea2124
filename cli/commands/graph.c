#include "cli/command.h"
#include "cli/screen.h"
#include "cli/session_audit.h"
#include "cli/session_cache.h"
#include "writers/table/graph_table.h"

struct graph_answer {
	const struct session *session;
	const struct audit *audit;
	const struct graph *graph;
	const bool *wanted;
};

static void print_graph(void *context, FILE *out)
{
	const struct graph_answer *answer = context;
	const struct table_request request =
		table_request_of(answer->session->opts);

	graph_table_print(answer->graph, answer->wanted, &request, out);
	if (answer->audit)
		session_remark_on(answer->session, answer->audit, 0);
}

static struct error *run_graph(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { 0 };
	AUTO_FREE bool *wanted = NULL;

	TRY(session_load(opts, &opts->arguments,
			 &(struct query){ .totals = true }, &session));
	TRY(session_wanted_functions(&session, &wanted));

	SCOPED(graph_clear) struct graph own = { 0 };
	struct selected *selected = session.selected;
	struct graph *graph = selected ? &selected->graph : &own;

	if (!graph->calls)
		*graph = graph_of(selected ? selected->view : session.prof,
				  session.query.event, NAMING_APART);

	AUTO(audit_free)
	struct audit *audit = opts->quiet ? NULL : findings_alarms_of(&session);

	screen_show(opts, print_graph,
		    &(struct graph_answer){ &session, audit, graph, wanted },
		    call->out);
	return NULL;
}

const struct command graph_command = {
	.name = "graph",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "callers and callees, with cycles",
	.description = "Prints a block for each function, the heaviest first: "
		       "its callers, the function\n"
		       "itself (marked =), and its callees. -n counts blocks. "
		       "With --columns, --sort or\n"
		       "another format than text, it prints a row for each arc "
		       "instead.\n"
		       "\n"
		       "From stacks, an arc's time is measured. A gmon.out "
		       "only counts calls, so its\n"
		       "times are estimates, and an arc inside a cycle of "
		       "recursion has none.",
	.sets = READING_SETS | SET_BIT(SET_TABLE) | SET_BIT(SET_ROOTS),
	.columns = graph_columns,
	.examples =
		(const struct example[]){
			{ "the five heaviest functions, with their callers and "
			  "callees",
			  "profkit graph -n 5 gmon.out" },
			{ "who calls one function, and what it calls",
			  "profkit graph --function '^parse$' gmon.out" },
			{ "the most frequent calls",
			  "profkit graph --columns calls,caller,callee --sort "
			  "calls gmon.out" },
			{ 0 },
		},
	.run = run_graph,
};
