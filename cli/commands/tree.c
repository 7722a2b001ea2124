#include "cli/command.h"
#include "cli/session_audit.h"
#include "writers/table/tree_table.h"

#define BRANCHES_ON_A_SCREEN 30

static struct error *choose_shape(const struct options *opts,
				  struct tree_shape *shape_out)
{
	const bool fits_screen = grid_request_of(opts).format == GRID_TEXT &&
				 !opts->query.least_percent;

	shape_out->inverted = opts->query.inverted;
	if (!opts->table.grid.sort)
		shape_out->most_nodes = opts->table.grid.limit
						?: fits_screen
						   ? BRANCHES_ON_A_SCREEN
						   : 0;
	if (!opts->query.least_percent)
		return NULL;

	struct span percent = span_of(opts->query.least_percent);

	percent.len -= span_ends(percent, "%");
	if (!span_to_decimal(percent, &shape_out->least_share) ||
	    shape_out->least_share > 100)
		return error_new("--min needs a percentage from 0 to 100, such "
				 "as 2.5, not '%s'",
				 opts->query.least_percent);
	shape_out->least_share /= 100;
	return NULL;
}

static struct error *run_tree(struct invocation *call)
{
	const struct options *opts = call->opts;
	const struct table_request shown = table_request_of(opts);
	struct tree_shape shape = { 0 };
	SCOPED(session_clear) struct session session = { 0 };
	SCOPED(table_plan_clear) struct table_plan plan = { 0 };
	AUTO_FREE bool *wanted = NULL;

	TRY(choose_shape(opts, &shape));
	TRY(table_plan_of(&shown, tree_columns, &plan));
	TRY(session_load(opts, &opts->arguments,
			 &(struct query){ .totals = true }, &session));
	TRY(session_wanted_functions(&session, &wanted));
	shape.wanted = wanted;

	AUTO(audit_free) struct audit *audit = findings_alarms_of(&session);
	const struct query query = session_query(&session, audit);
	SCOPED(call_tree_clear)
	struct call_tree tree = call_tree_of(session.prof, &query, &shape);

	tree_table_print(&tree, opts->query.inverted, &shown, &plan, call->out);
	session_remark_on(&session, audit, 0);
	return NULL;
}

static const struct example examples[] = {
	{ "where the time goes, from main down", "profkit tree run.samples" },
	{ "the hottest functions, each with its callers",
	  "profkit tree --inverted run.samples" },
	{ "one function's branches of 1% or more, in your own code",
	  "profkit tree --function '^parse$' --min 1 --mine run.samples" },
	{ 0 },
};

const struct command tree_command = {
	.name = "tree",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "the call tree, from the top or from the hot functions",
	.description =
		"Prints each function below the one that called it, the "
		"heaviest branch first,\n"
		"without the start-up frames above main. As text it shows the "
		"30 heaviest\n"
		"branches, unless -n or --min says otherwise; other formats "
		"show all.\n"
		"\n"
		"A gmon.out only counts calls, so its tree is an estimate, "
		"and says so.",
	.sets = READING_SETS | SET_BIT(SET_TABLE) | SET_BIT(SET_ROOTS) |
		SET_BIT(SET_TREE) | SET_BIT(SET_INVERTED),
	.columns = tree_columns,
	.examples = examples,
	.takes_events = true,
	.run = run_tree,
};
