#include "cli/command.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/session_audit.h"
#include "writers/group_remarks.h"
#include "writers/table/cells.h"
#include "writers/table/flat_table.h"

// Whether the options may leave out whole runs, processes or threads by design.
static bool picks_threads(const struct options *opts)
{
	return opts->select.run.len || opts->select.thread.len ||
	       opts->select.labels.len || opts->select.busy ||
	       opts->select.critical_path || opts->select.from ||
	       opts->select.until;
}

struct flat_answer {
	const struct session *session;
	const struct audit *audit;
	const struct groups *groups;
	struct flat_table *table;
};

static void fill_table(void *context)
{
	const struct flat_answer *answer = context;

	flat_table_fill(answer->table, answer->session->prof,
			&answer->session->query);
}

static void print_flat(void *context, FILE *out)
{
	const struct flat_answer *answer = context;
	const struct session *session = answer->session;
	const struct tally *tally = answer->table->tally;

	if (grid_takes_comments(session->opts) && tally->query.event)
		print_events(tally, out);
	flat_table_print(answer->table, out);
	groups_remark(session->prof, remarks_of(session->opts), answer->groups,
		      NULL);
	session_remark_on(session, answer->audit, tally->query.by.keys);
}

static struct error *run_flat(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { 0 };
	SCOPED(flat_table_clear) struct flat_table table = { 0 };
	SCOPED(groups_clear) struct groups groups = { 0 };
	const struct table_request request = table_request_of(opts);
	struct query query;

	TRY(flat_table_plan(&request, &table, &query));
	TRY(session_load(opts, &opts->arguments, &query, &session));
	TRY(session_groups(&session, &groups));
	if (!picks_threads(opts))
		table.whole = session.loaded.prof;

	struct flat_answer answer = { &session, NULL, &groups, &table };
	AUTO(audit_free)
	struct audit *audit = findings_alarms_while(
		&session, (struct task){ fill_table, &answer });

	answer.audit = audit;
	table.tally->query.left_out = audit->left_out;
	screen_show(opts, print_flat, &answer, call->out);
	return NULL;
}

const struct command flat_command = {
	.name = "flat",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "a table of time by function, line, thread or other keys",
	.description = "Sums the profiles and prints a row for each function, "
		       "the heaviest first. The\n"
		       "rows add up to the total. With 95% confidence, a row's "
		       "true share lies between\n"
		       "`low` and `high`. Every column from `function` on is "
		       "also a key for --by, and\n"
		       "naming one in --columns splits the rows by it.",
	.sets = READING_SETS | SET_BIT(SET_TABLE) | SET_BIT(SET_KEYS) |
		SET_BIT(SET_FLAT) | SET_BIT(SET_STREAM),
	.columns = flat_columns,
	.examples =
		(const struct example[]){
			{ "the ten hottest functions",
			  "profkit flat -n 10 gmon.out" },
			{ "the hottest source lines",
			  "profkit flat --by line ./prog gmon.out" },
			{ "each function's time with that of its callees",
			  "profkit flat --total run.samples" },
			{ "a spreadsheet of each thread's time",
			  "profkit flat --by thread,state --format csv -o "
			  "threads.csv run.samples" },
			{ "the program against its library, in each run",
			  "profkit flat --by run --group app=app.o --group "
			  "lib=libpar.a ./ranks rank.*" },
			{ "your own functions, each with the library code that "
			  "it calls",
			  "profkit flat --mine run.samples" },
			{ "how evenly the ranks of a job share each function",
			  "profkit flat --across run ./ranks rank.*" },
			{ 0 },
		},
	.takes_events = true,
	.run = run_flat,
};
