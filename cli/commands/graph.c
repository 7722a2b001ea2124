#include "cli/command.h"
#include "cli/session.h"
#include "writers/table/graph_table.h"

static struct error *run_graph(struct invocation *call)
{
	const struct options *opts = call->opts;
	const struct table_request request = table_request_of(opts);
	SCOPED(session_clear) struct session session = { 0 };
	AUTO_FREE bool *wanted = NULL;

	TRY(session_load(opts, &opts->arguments,
			 &(struct query){ .totals = true }, &session));
	TRY(session_wanted_functions(&session, &wanted));

	SCOPED(graph_clear)
	struct graph graph =
		graph_of(session.prof, session.query.event, NAMING_APART);

	graph_table_print(&graph, wanted, &request, call->out);
	session_remark(&session);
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
		       "instead. At a terminal it shows ten blocks, unless -n "
		       "or --function is given.\n"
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
