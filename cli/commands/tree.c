#include "analysis/label_frames.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/session_audit.h"
#include "writers/table/cells.h"
#include "writers/table/flame_rows.h"
#include "writers/table/tree_table.h"

// For text that goes to no screen of a known height.
#define USUAL_BRANCHES 30

struct tree_answer {
	struct session session;
	struct table_request request;
	struct table_plan plan;
	struct tree_shape shape;
	struct audit *audit;
	struct call_tree tree;
	// It has processes, without their waits for their children.
	bool lacks_waits;
};

static void tree_answer_clear(struct tree_answer *answer)
{
	call_tree_clear(&answer->tree);
	audit_free(answer->audit);
	table_plan_clear(&answer->plan);
	session_clear(&answer->session);
}

// Zero for all of them.
static size_t most_branches(const struct options *opts, size_t room)
{
	const struct grid_request grid = grid_request_of(opts);

	if (grid.sort)
		return 0;
	if (grid.limit || grid.all || grid.format != GRID_TEXT ||
	    opts->query.least_percent || opts->query.flame)
		return grid.limit;
	return room == SIZE_MAX ? USUAL_BRANCHES : room;
}

static struct error *choose_shape(const struct options *opts,
				  struct tree_shape *shape_out)
{
	const struct grid_request grid = grid_request_of(opts);

	shape_out->inverted = opts->query.inverted;
	shape_out->most_nodes = most_branches(
		opts, opts->screen ? opts->screen->most_rows : SIZE_MAX);
	if (opts->query.flame &&
	    (grid.format != GRID_TEXT || grid.columns || grid.sort))
		return error_new("--flame makes a picture, and --format, "
				 "--columns and --sort are for the table");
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

// Gives the session stacks that are made of the keys of --by.
static void make_levels(struct tree_answer *answer)
{
	struct session *session = &answer->session;
	const u32_vec *levels = &answer->plan.levels;
	SCOPED(processes_clear) struct processes processes = { 0 };
	uint32_t keys = 0;

	vec_each (key, levels)
		keys |= KEY_BIT(*key);
	answer->shape.is_keyed = keys & ~KEY_BIT(KEY_FUNCTION);
	if (!answer->shape.is_keyed)
		return;
	if (keys & PROCESS_KEYS)
		processes = processes_of(session->loaded.prof);
	if (keys & PROCESS_KEYS && !session->prof->is_critical_path) {
		const uint64_t weight = session->prof->total.weight;

		view_replace(&session->prof,
			     processes_drop_waits(&processes, session->prof));
		answer->lacks_waits = session->prof->total.weight < weight;
	}
	view_replace(&session->prof,
		     label_frames_levels(session->prof, &session->query.by,
					 levels, &processes));
}

static void print_tree(void *context, FILE *out)
{
	struct tree_answer *answer = context;
	const struct options *opts = answer->session.opts;
	const struct table_request *request = &answer->request;
	const size_t most = most_branches(opts, grid_room(&request->grid));

	if (most != answer->shape.most_nodes) {
		answer->shape.most_nodes = most;
		call_tree_prune(&answer->tree, &answer->shape);
	}
	print_totals_heading(answer->tree.tally, request, out);
	if (answer->lacks_waits && grid_has_comments(&request->grid))
		say_comment(out, "A parent's wait for its children is not "
				 "counted again. See also --critical-path.");
	if (opts->query.flame)
		flame_rows_print(&answer->tree, &request->grid, out);
	else
		tree_table_print(&answer->tree, opts->query.inverted, request,
				 &answer->plan, out);
	session_remark_on(&answer->session, answer->audit,
			  answer->lacks_waits ? KEY_BIT(KEY_THREAD)
					      : answer->plan.query.by.keys);
}

static struct error *run_tree(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(tree_answer_clear)
	struct tree_answer answer = { .request = table_request_of(opts) };
	struct session *session = &answer.session;
	SCOPED(groups_clear) struct groups groups = { 0 };
	AUTO_FREE bool *wanted = NULL;

	if (opts->query.groups.len && !opts->query.by)
		answer.request.by = key_table[KEY_GROUP].name;
	TRY(choose_shape(opts, &answer.shape));
	TRY(table_plan_of(&answer.request, tree_columns, &answer.plan));

	struct query query = { .by = answer.plan.query.by, .totals = true };

	TRY(session_load(opts, &opts->arguments, &query, session));
	TRY(session_groups(session, &groups));
	answer.audit = findings_alarms_of(session);
	make_levels(&answer);
	TRY(session_wanted_functions(session, &wanted));
	answer.shape.wanted = wanted;
	query = session_query(session, answer.audit);
	query.by = (struct keying){ 0 };
	answer.tree = call_tree_of(session->prof, &query, &answer.shape);
	screen_show(opts, print_tree, &answer, call->out);
	return NULL;
}

static const struct example examples[] = {
	{ "where the time goes, from main down", "profkit tree run.samples" },
	{ "the hottest functions, each with its callers",
	  "profkit tree --inverted run.samples" },
	{ "one function's branches of 1% or more, in your own code",
	  "profkit tree --function '^parse$' --min 1 --mine run.samples" },
	{ "the processes of a script or a build, each below its parent",
	  "profkit tree --by command run.samples" },
	{ 0 },
};

const struct command tree_command = {
	.name = "tree",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "the call tree, from the top or from the hot functions",
	.description =
		"Prints each function below the one that called it, the "
		"heaviest branch first,\n"
		"without the start-up frames above main. Text has the branches "
		"that fit the\n"
		"screen, or 30 in a pipe, unless -n, --min or --all says "
		"otherwise; other\n"
		"formats have all. With --by, each key makes a level of the "
		"tree.\n"
		"\n"
		"A gmon.out only counts calls, so its tree is an estimate, "
		"and says so.",
	.sets = READING_SETS | SET_BIT(SET_TABLE) | SET_BIT(SET_ROOTS) |
		SET_BIT(SET_TREE) | SET_BIT(SET_KEYS) | SET_BIT(SET_INVERTED),
	.columns = tree_columns,
	.examples = examples,
	.takes_events = true,
	.run = run_tree,
};
