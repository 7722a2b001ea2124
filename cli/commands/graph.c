#include "analysis/callgraph.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/session.h"
#include "writers/table/cells.h"

enum graph_column {
	COLUMN_SAMPLES,
	COLUMN_CALLS,
	COLUMN_TOTAL_SAMPLES,
	COLUMN_TOTAL_SECONDS,
	COLUMN_TOTAL_PERCENT,
	COLUMN_BASIS,
	COLUMN_CYCLE,
	COLUMN_CALLER,
	COLUMN_CALLEE,
	COLUMN_ROLE,
	COLUMN_FUNCTION,
};

#define ARC_COLUMNS                                                            \
	{ "samples", "the samples in the callee's own code, from all callers", \
	  false },                                                             \
		{ "calls", "the calls along the arc, where they were counted", \
		  false },                                                     \
		{ "total_samples",                                             \
		  "the samples of the callee and its callees, when called "    \
		  "from there",                                                \
		  false },                                                     \
		{ "total_seconds", "the same in seconds", false },             \
		{ "total_percent", "the same as a share", false },             \
		{ "basis", "whether totals are measured or estimated", true }, \
		{ "cycle", "the number of the cycle that the arc lies in",     \
		  false },                                                     \
		{ "caller", "the calling function", true },                    \
	{                                                                      \
		"callee", "the called function", true                          \
	}

static const struct column arc_columns[] = { ARC_COLUMNS, { 0 } };
static const struct column block_columns[] = {
	ARC_COLUMNS, { "role", "", true }, { "function", "", true }, { 0 }
};

// In the order of a function's block.
enum role {
	ROLE_CALLER,
	ROLE_SELF,
	ROLE_CALLEE,
	ROLE_COUNT,
};

struct line {
	uint64_t order;
	// An entry for ROLE_SELF, else an arc.
	uint32_t index;
	enum role role;
};

struct view {
	const struct callgraph *graph;
	bool in_blocks;
	VEC(struct line) lines;
};

static struct cell name_cell(const struct tally *tally, uint32_t entry)
{
	if (entry == CALLER_UNKNOWN)
		return NO_CELL;
	return cell_text(tally->entries.at[entry].function);
}

static struct cell total_cell(const struct tally *tally, uint32_t column,
			      const struct cost *cost)
{
	const uint32_t event = tally->request.event;

	if (column == COLUMN_TOTAL_SAMPLES)
		return samples_cell(tally, event, cost);
	return column == COLUMN_TOTAL_SECONDS
		       ? seconds_cell(tally, event, cost)
		       : percent_cell(tally, event, cost);
}

static struct cell self_cell(const struct tally *tally, uint32_t index,
			     uint32_t column)
{
	const struct tally_entry *entry = &tally->entries.at[index];

	switch (column) {
	case COLUMN_SAMPLES:
		return samples_cell(tally, tally->request.event, &entry->self);
	case COLUMN_CALLS:
		return calls_cell(&entry->self);
	case COLUMN_FUNCTION:
		return name_cell(tally, index);
	default:
		return tally->totals ? total_cell(tally, column, &entry->total)
				     : NO_CELL;
	}
}

static struct cell arc_cell(const struct view *view, const struct line *line,
			    uint32_t column)
{
	const struct callgraph *graph = view->graph;
	const struct call_arc *arc = &graph->arcs.at[line->index];
	const uint32_t cycle = graph->cycle[arc->callee];

	switch (column) {
	case COLUMN_SAMPLES:
		return view->in_blocks
			       ? NO_CELL
			       : self_cell(graph->tally, arc->callee, column);
	case COLUMN_CALLS:
		return calls_cell(&arc->cost);
	case COLUMN_BASIS:
		return basis_cell(graph->tally);
	case COLUMN_CYCLE:
		return cycle && arc->caller != CALLER_UNKNOWN &&
				       graph->cycle[arc->caller] == cycle
			       ? cell_integer(cycle)
			       : NO_CELL;
	case COLUMN_CALLER:
		return name_cell(graph->tally, arc->caller);
	case COLUMN_CALLEE:
		return name_cell(graph->tally, arc->callee);
	case COLUMN_FUNCTION:
		return name_cell(graph->tally, line->role == ROLE_CALLER
						       ? arc->caller
						       : arc->callee);
	default:
		return callgraph_arc_has_time(graph, arc)
			       ? total_cell(graph->tally, column, &arc->cost)
			       : NO_CELL;
	}
}

static struct cell graph_cell(const void *context, size_t row, uint32_t column,
			      struct buffer *scratch)
{
	static const char *const roles[ROLE_COUNT] = { "caller", "=",
						       "callee" };
	const struct view *view = context;
	const struct line *line = &view->lines.at[row];

	(void)scratch;
	if (column == COLUMN_ROLE)
		return cell_text(roles[line->role]);
	return line->role == ROLE_SELF
		       ? self_cell(view->graph->tally, line->index, column)
		       : arc_cell(view, line, column);
}

static void expect_line(const void *context, size_t row)
{
	const struct view *view = context;
	const struct line *line = &view->lines.at[row];
	const struct tally_entry *entries = view->graph->tally->entries.at;
	const struct line *later =
		&view->lines.at[MIN(row + 8, view->lines.len - 1)];

	if (later->role != ROLE_SELF)
		__builtin_prefetch(&view->graph->arcs.at[later->index]);
	if (line->role == ROLE_SELF)
		return;

	const struct call_arc *arc = &view->graph->arcs.at[line->index];

	if (arc->caller != CALLER_UNKNOWN)
		__builtin_prefetch(&entries[arc->caller]);
	__builtin_prefetch(&entries[arc->callee]);
}

static const char *block_heading(const void *context, size_t row,
				 struct buffer *scratch)
{
	const struct view *view = context;
	const struct line *line = &view->lines.at[row];

	if (row && line[-1].order / ROLE_COUNT == line->order / ROLE_COUNT)
		return NULL;
	while (line->role != ROLE_SELF)
		line++;
	if (!view->graph->cycle[line->index])
		return "";
	scratch->len = 0;
	buffer_puts(scratch, "in cycle ");
	buffer_put_u64(scratch, view->graph->cycle[line->index]);
	return buffer_text(scratch);
}

// Each entry's place in the order, for the caller to free. Those that hold
// nothing, such as a caller that was never sampled or called, come last.
static uint32_t *rank_entries(const struct tally *tally)
{
	AUTO_VEC u32_vec order = { 0 };
	uint32_t *ranks = xcalloc(tally->entries.len, sizeof(*ranks));

	tally_rank_all(tally, true, &order);
	for (uint32_t rank = 0; rank < order.len; rank++)
		ranks[order.at[rank]] = rank;
	return ranks;
}

// By weight, then by calls, then by the ranks of the ends.
static void list_arcs(struct view *view, const uint32_t *ranks)
{
	const struct call_arc *arcs = view->graph->arcs.at;

	for (uint32_t i = 0; i < view->graph->arcs.len; i++) {
		const uint64_t caller =
			arcs[i].caller == CALLER_UNKNOWN
				? view->graph->tally->entries.len
				: ranks[arcs[i].caller];

		vec_push(&view->lines,
			 (struct line){ caller << 32 | ranks[arcs[i].callee], i,
					ROLE_CALLER });
	}
	vec_sort_by(&view->lines, order);
	vec_each (line, &view->lines)
		line->order = ~arcs[line->index].cost.calls;
	vec_sort_by(&view->lines, order);
	vec_each (line, &view->lines)
		line->order = ~arcs[line->index].cost.weight;
	vec_sort_by(&view->lines, order);
}

static void add_line(struct view *view, uint64_t rank, uint64_t blocks,
		     uint32_t index, enum role role)
{
	if (rank < blocks)
		vec_push(&view->lines, (struct line){ rank * ROLE_COUNT + role,
						      index, role });
}

// Each arc stands twice: under its caller and above its callee.
static void arrange_in_blocks(struct view *view, const uint32_t *ranks,
			      uint64_t blocks)
{
	const struct callgraph *graph = view->graph;
	AUTO_VEC __typeof__(view->lines) sorted = view->lines;

	memset(&view->lines, 0, sizeof(view->lines));
	vec_each (line, &sorted) {
		const struct call_arc *arc = &graph->arcs.at[line->index];

		add_line(view, ranks[arc->callee], blocks, line->index,
			 ROLE_CALLER);
		if (arc->caller != CALLER_UNKNOWN)
			add_line(view, ranks[arc->caller], blocks, line->index,
				 ROLE_CALLEE);
	}
	for (uint32_t i = 0; i < graph->tally->entries.len; i++)
		add_line(view, ranks[i], blocks, i, ROLE_SELF);
	vec_sort_by(&view->lines, order);
}

static void print_graph(const struct callgraph *graph,
			const struct options *opts, FILE *out)
{
	const struct tally *tally = graph->tally;
	AUTO_FREE uint32_t *ranks = rank_entries(tally);
	const bool is_clock = tally->events[tally->request.event].is_clock;
	struct view view = { .graph = graph,
			     .in_blocks = grid_request_of(opts).format ==
						  GRID_TEXT &&
					  !opts->columns && !opts->sort };
	struct grid grid = { .columns = arc_columns,
			     .usual_columns =
				     "total_samples,total_seconds,total_"
				     "percent,calls,basis,cycle,caller,callee",
			     .cell = graph_cell,
			     .context = &view,
			     .expect = expect_line };
	struct options shown = *opts;

	list_arcs(&view, ranks);
	if (view.in_blocks) {
		arrange_in_blocks(&view, ranks,
				  opts->limit ? opts->limit : UINT64_MAX);
		grid.columns = block_columns;
		grid.usual_columns = is_clock ? "samples,total_seconds,total_"
						"percent,calls,role,function"
					      : "samples,total_samples,total_"
						"percent,calls,role,function";
		grid.heading = block_heading;
		shown.limit = 0;
	}
	grid.rows = view.lines.len;
	grid_print(&grid, &shown, out);
	vec_clear(&view.lines);
}

static struct error *run_graph(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { 0 };

	TRY(session_load(opts, &opts->arguments,
			 &(struct needs){ .detail.stacks = true }, &session));

	AUTO(callgraph_free)
	struct callgraph *graph =
		callgraph_new(session.prof, session.event, KEY_FUNCTION);
	AUTO_FREE char *about = describe_event(graph->tally, session.event);
	const char *caveat = totals_caveat(graph->tally);

	if (grid_takes_comments(opts)) {
		say_comment(call->out, "%s", about);
		if (caveat)
			say_wrapped(call->out, "# ", "# ", caveat);
	} else if (caveat) {
		say_remark(opts, "%s", caveat);
	}
	print_graph(graph, opts, call->out);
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
		       "instead.\n"
		       "\n"
		       "From stacks, an arc's time is measured. A gmon.out "
		       "only counts calls, so its\n"
		       "times are estimates, and an arc inside a cycle of "
		       "recursion has none.",
	.sets = READING_SETS | SET_BIT(SET_TABLE),
	.columns = arc_columns,
	.examples =
		(const struct example[]){
			{ "the five heaviest functions, with their callers and "
			  "callees",
			  "profkit graph -n 5 gmon.out" },
			{ "the most frequent calls",
			  "profkit graph --columns calls,caller,callee --sort "
			  "calls gmon.out" },
			{ 0 },
		},
	.run = run_graph,
};
