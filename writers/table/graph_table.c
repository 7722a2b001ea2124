#include "writers/table/graph_table.h"

#include "model/own_code.h"
#include "writers/comments.h"
#include "writers/table/cells.h"

#define BLOCKS_ON_A_SCREEN 10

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

const struct column graph_columns[] = { ARC_COLUMNS, { 0 } };
static const struct column block_columns[] = {
	ARC_COLUMNS, { "role", "", true }, { "function", "", true }, { 0 }
};

enum arc_role {
	ARC_FROM_CALLER,
	ARC_NONE,
	ARC_TO_CALLEE,
};

struct graph_line {
	// Null on the line of a block's own function.
	const struct call_arc *arc;
	// The block's function.
	uint32_t node;
	enum arc_role role;
};

struct graph_table {
	const struct graph *graph;
	bool in_blocks;
	VEC(struct graph_line) lines;
};

static struct cell name_cell(const struct graph *graph, uint32_t node)
{
	return node == CALLER_UNKNOWN ? NO_CELL
				      : cell_text(graph->nodes[node].caption);
}

static struct cell total_cell(const struct tally *tally, uint32_t column,
			      const struct cost *cost)
{
	const uint32_t event = tally->query.event;

	if (column == COLUMN_TOTAL_SAMPLES)
		return samples_cell(tally, event, cost);
	return column == COLUMN_TOTAL_SECONDS
		       ? seconds_cell(tally, event, cost)
		       : percent_cell(tally, event, cost);
}

static struct cell self_cell(const struct graph *graph, uint32_t node,
			     uint32_t column)
{
	const struct tally *tally = graph->calls->tally;
	const struct tally_entry *entry = &tally->entries.at[node];

	switch (column) {
	case COLUMN_SAMPLES:
		return samples_cell(tally, tally->query.event, &entry->self);
	case COLUMN_CALLS:
		return calls_cell(&entry->self);
	default:
		return tally->totals ? total_cell(tally, column, &entry->total)
				     : NO_CELL;
	}
}

static struct cell arc_cell(const struct graph_table *table,
			    const struct graph_line *line, uint32_t column)
{
	const struct graph *graph = table->graph;
	const struct callgraph *calls = graph->calls;
	const struct call_arc *arc = line->arc;

	switch (column) {
	case COLUMN_SAMPLES:
		return table->in_blocks ? NO_CELL
					: self_cell(graph, arc->callee, column);
	case COLUMN_CALLS:
		return calls_cell(&arc->cost);
	case COLUMN_BASIS:
		return basis_cell(calls->tally);
	case COLUMN_CYCLE:
		return callgraph_arc_is_in_cycle(calls, arc)
			       ? cell_integer(calls->cycle[arc->callee])
			       : NO_CELL;
	case COLUMN_CALLER:
		return name_cell(graph, arc->caller);
	case COLUMN_CALLEE:
		return name_cell(graph, arc->callee);
	default:
		return callgraph_arc_has_time(calls, arc)
			       ? total_cell(calls->tally, column, &arc->cost)
			       : NO_CELL;
	}
}

// The node whose name a block's line shows, or CALLER_UNKNOWN.
static uint32_t node_shown(const struct graph_line *line)
{
	if (!line->arc)
		return line->node;
	return line->role == ARC_FROM_CALLER ? line->arc->caller
					     : line->arc->callee;
}

static struct cell graph_cell(const void *context, size_t row, uint32_t column,
			      struct buffer *scratch)
{
	static const char *const roles[] = { "caller", "=", "callee" };
	const struct graph_table *table = context;
	const struct graph_line *line = &table->lines.at[row];

	(void)scratch;
	if (column == COLUMN_ROLE)
		return cell_text(roles[line->role]);
	if (column == COLUMN_FUNCTION)
		return name_cell(table->graph, node_shown(line));
	return line->arc ? arc_cell(table, line, column)
			 : self_cell(table->graph, line->node, column);
}

// Each step from a line to its name is asked for some lines ahead of the next.
static void expect_line(const void *context, size_t row)
{
	const size_t lead = 4;
	const struct graph_table *table = context;
	const struct graph_node *nodes = table->graph->nodes;
	const struct graph_line *line = &table->lines.at[row];

	if (table->lines.len - row <= 2 * lead)
		return;
	prefetch(line[2 * lead].arc);
	if (node_shown(&line[lead]) != CALLER_UNKNOWN)
		prefetch(&nodes[node_shown(&line[lead])]);
	if (node_shown(line) != CALLER_UNKNOWN)
		prefetch(nodes[node_shown(line)].caption);
}

static const char *block_heading(const void *context, size_t row,
				 struct buffer *scratch)
{
	const struct graph_table *table = context;
	const struct graph_line *line = &table->lines.at[row];

	if (row && line[-1].node == line->node)
		return NULL;

	const uint32_t cycle = table->graph->calls->cycle[line->node];

	if (!cycle)
		return "";
	scratch->len = 0;
	buffer_puts(scratch, "in cycle ");
	buffer_put_u64(scratch, cycle);
	return buffer_text(scratch);
}

static bool is_wanted(const struct graph *graph, const bool *wanted,
		      uint32_t node)
{
	return !wanted || (node != CALLER_UNKNOWN &&
			   wanted[graph_function_of(graph, node)]);
}

static void list_arcs(struct graph_table *table, const bool *wanted)
{
	const struct graph *graph = table->graph;

	vec_each (arc, &graph->arcs)
		if (is_wanted(graph, wanted, (*arc)->caller) ||
		    is_wanted(graph, wanted, (*arc)->callee))
			vec_push(&table->lines,
				 (struct graph_line){ .arc = *arc });
}

static void add_block(struct graph_table *table, uint32_t index)
{
	const struct graph_node *node = &table->graph->nodes[index];

	vec_each (arc, &node->callers)
		vec_push(&table->lines,
			 (struct graph_line){ *arc, index, ARC_FROM_CALLER });
	vec_push(&table->lines, (struct graph_line){ NULL, index, ARC_NONE });
	vec_each (arc, &node->callees)
		vec_push(&table->lines,
			 (struct graph_line){ *arc, index, ARC_TO_CALLEE });
}

// Returns how many blocks were left out to fit a screen.
static size_t list_blocks(struct graph_table *table, const bool *wanted,
			  const struct table_request *request)
{
	const struct graph *graph = table->graph;
	const bool fits_screen =
		request->grid.at_terminal && !wanted && !request->grid.limit;
	const uint64_t most = fits_screen ? BLOCKS_ON_A_SCREEN
					  : request->grid.limit ?: UINT64_MAX;
	AUTO_FREE uint8_t *kinds =
		fits_screen ? code_kinds(graph->calls->tally->prof) : NULL;
	size_t blocks = 0;

	vec_reserve(&table->lines, graph->order.len + 2 * graph->arcs.len);
	vec_each (node, &graph->order)
		if (blocks < most && is_wanted(graph, wanted, *node) &&
		    !(kinds && !graph->nodes[*node].entry->self.weight &&
		      kinds[graph_function_of(graph, *node)] == CODE_ENTRY)) {
			add_block(table, *node);
			blocks++;
		}
	return fits_screen ? graph->order.len - blocks : 0;
}

void graph_table_print(const struct graph *graph, const bool *wanted,
		       const struct table_request *request, FILE *out)
{
	const struct tally *tally = graph->calls->tally;
	struct grid_request shown = request->grid;
	struct graph_table table = { .graph = graph,
				     .in_blocks = shown.format == GRID_TEXT &&
						  !shown.columns &&
						  !shown.sort };
	struct grid grid = { .columns = graph_columns,
			     .usual_columns =
				     "total_samples,total_seconds,total_"
				     "percent,calls,basis,cycle,caller,callee",
			     .cell = graph_cell,
			     .context = &table,
			     .expect = expect_line };
	size_t left_out = 0;

	if (table.in_blocks) {
		left_out = list_blocks(&table, wanted, request);
		grid.columns = block_columns;
		grid.usual_columns =
			tally->events[tally->query.event].is_clock
				? "samples,total_seconds,total_percent,calls,"
				  "role,function"
				: "samples,total_samples,total_percent,calls,"
				  "role,function";
		grid.heading = block_heading;
		shown.limit = 0;
	} else {
		list_arcs(&table, wanted);
	}
	grid.rows = table.lines.len;
	print_totals_heading(tally, request, out);
	grid_write(&grid, &shown, out);
	if (left_out && grid_has_comments(&shown))
		say_comment(out,
			    "and %zu more functions; -n N or --function RE "
			    "shows them",
			    left_out);
	vec_clear(&table.lines);
}
