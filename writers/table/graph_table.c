#include "writers/table/graph_table.h"

#include "model/own_code.h"
#include "writers/comments.h"
#include "writers/table/cells.h"

// On a screen that blocks share, each has so many callers, and so many callees.
#define SHARED_ARCS ((size_t)3)
// A function with this share of its time in one callee only passes it on.
#define PASSED_ON 0.99

enum graph_column {
	COLUMN_CYCLE,
	COLUMN_CALLER,
	COLUMN_CALLEE,
	COLUMN_ROLE,
	COLUMN_FUNCTION,
};

const struct column graph_columns[] = {
	{ "samples", "the samples in the callee's own code, from all callers",
	  .shows = SHOWS_SAMPLES },
	{ "calls", "the calls along the arc, where they were counted",
	  .shows = SHOWS_CALLS },
	TOTAL_COLUMNS("the samples of the callee and its callees, when called "
		      "from there"),
	{ "basis", "whether totals are measured or estimated",
	  .shows = SHOWS_BASIS, .is_total = true, .is_text = true },
	{ "cycle", "the number of the cycle that the arc lies in",
	  .id = COLUMN_CYCLE },
	{ "caller", "the calling function", .id = COLUMN_CALLER,
	  .is_text = true, .names_functions = true },
	{ "callee", "the called function", .id = COLUMN_CALLEE, .is_text = true,
	  .names_functions = true },
	{ 0 },
};

// Blocks have these besides.
static const struct column block_columns[] = {
	{ "role", .id = COLUMN_ROLE, .is_text = true },
	{ "function", .id = COLUMN_FUNCTION, .is_text = true,
	  .names_functions = true },
	{ 0 },
};

enum arc_role {
	ARC_FROM_CALLER,
	ARC_NONE,
	ARC_TO_CALLEE,
};

struct graph_line {
	// Null on the line of a block's own function, and on one that stands
	// for `more` arcs.
	const struct call_arc *arc;
	// The block's function.
	uint32_t node;
	enum arc_role role;
	uint32_t more;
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

static struct cell cost_cell(const struct graph_table *table,
			     const struct graph_line *line,
			     const struct column *column)
{
	const struct callgraph *calls = table->graph->calls;
	const struct tally *tally = calls->tally;
	const struct call_arc *arc = line->arc;
	const bool is_own = column->shows == SHOWS_SAMPLES && !column->is_total;
	const bool is_time = column->is_total && column->shows != SHOWS_BASIS;
	struct amount amount = { .whole = &tally->events[tally->query.event] };

	if ((arc && is_own && table->in_blocks) ||
	    (is_time && !(arc ? callgraph_arc_has_time(calls, arc)
			      : tally->totals != TOTALS_UNKNOWN)))
		return NO_CELL;
	if (arc && !is_own)
		amount.cost = arc->cost;
	else
		amount = tally_amount(
			tally,
			&tally->entries.at[arc ? arc->callee : line->node], 0,
			column->is_total);
	return amount_cell(tally, column, &amount);
}

// The node whose name a block's line shows, or CALLER_UNKNOWN.
static uint32_t node_shown(const struct graph_line *line)
{
	if (!line->arc)
		return line->node;
	return line->role == ARC_FROM_CALLER ? line->arc->caller
					     : line->arc->callee;
}

static struct cell graph_cell(const void *context, size_t row,
			      const struct column *column,
			      struct buffer *scratch)
{
	static const char *const roles[] = { "caller", "=", "callee" };
	const struct graph_table *table = context;
	const struct graph_line *line = &table->lines.at[row];
	const struct callgraph *calls = table->graph->calls;

	if (line->more && column->id == COLUMN_FUNCTION) {
		scratch->len = 0;
		buffer_printf(scratch, "[%u more]", line->more);
		return cell_text(buffer_text(scratch));
	}
	if (line->more && column->shows != SHOWS_OWN)
		return NO_CELL;
	if (column->shows != SHOWS_OWN)
		return cost_cell(table, line, column);
	switch (column->id) {
	case COLUMN_ROLE:
		return cell_text(roles[line->role]);
	case COLUMN_FUNCTION:
		return name_cell(table->graph, node_shown(line));
	case COLUMN_CALLER:
		return name_cell(table->graph, line->arc->caller);
	case COLUMN_CALLEE:
		return name_cell(table->graph, line->arc->callee);
	default:
		return callgraph_arc_is_in_cycle(calls, line->arc)
			       ? cell_integer(calls->cycle[line->arc->callee])
			       : NO_CELL;
	}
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

static enum tone line_tone(const void *context, size_t row)
{
	const struct graph_table *table = context;

	return table->lines.at[row].role == ARC_NONE ? TONE_HOT : TONE_PLAIN;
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

// They take at most `room` lines.
static void add_arcs(struct graph_table *table, const struct arc_list *arcs,
		     struct graph_line line, size_t room)
{
	const size_t shown = arcs->len > room ? room - 1 : arcs->len;

	for (size_t i = 0; i < shown; i++) {
		line.arc = arcs->at[i];
		vec_push(&table->lines, line);
	}
	line.arc = NULL;
	line.more = (uint32_t)(arcs->len - shown);
	if (line.more)
		vec_push(&table->lines, line);
}

// Its arcs take at most `room` lines. Returns whether all of them are shown.
static bool add_block(struct graph_table *table, uint32_t index, size_t room)
{
	const struct graph_node *node = &table->graph->nodes[index];
	const size_t callers =
		MIN(node->callers.len,
		    room - MIN(node->callees.len, room - room / 2));

	add_arcs(table, &node->callers,
		 (struct graph_line){ .node = index, ARC_FROM_CALLER },
		 callers);
	vec_push(&table->lines, (struct graph_line){ .node = index, ARC_NONE });
	add_arcs(table, &node->callees,
		 (struct graph_line){ .node = index, ARC_TO_CALLEE },
		 room - callers);
	return node->callers.len + node->callees.len <= room;
}

// Start-up code and thin wrappers would fill a screen before any hot function.
static bool only_passes_on(const struct graph *graph, const uint8_t *kinds,
			   uint32_t index)
{
	const struct graph_node *node = &graph->nodes[index];

	return (!node->entry->self.weight &&
		kinds[graph_function_of(graph, index)] == CODE_ENTRY) ||
	       (node->callees.len && node->callees.at[0]->callee != index &&
		graph_total(node) &&
		(double)node->callees.at[0]->cost.weight >=
			PASSED_ON * (double)graph_total(node));
}

// Returns whether anything was left out to fit a screen.
static bool list_blocks(struct graph_table *table, const bool *wanted,
			const struct table_request *request)
{
	const struct graph *graph = table->graph;
	const size_t room = grid_room(&request->grid);
	const bool is_shared = room != SIZE_MAX && !wanted;
	AUTO_FREE uint8_t *kinds =
		is_shared ? code_kinds(graph->calls->tally->prof) : NULL;
	uint64_t blocks_left = request->grid.limit ?: UINT64_MAX;
	bool is_whole = true;

	vec_reserve(&table->lines, graph->order.len + 2 * graph->arcs.len);
	vec_each (node, &graph->order) {
		const size_t before = table->lines.len;

		if (!is_wanted(graph, wanted, *node))
			continue;
		if (!blocks_left--)
			break;
		if (is_shared && only_passes_on(graph, kinds, *node)) {
			is_whole = false;
			continue;
		}
		is_whole &= add_block(table, *node,
				      is_shared ? MIN(2 * SHARED_ARCS, room - 1)
						: room - 1);
		if (table->lines.len > room) {
			table->lines.len = before;
			return true;
		}
	}
	return !is_whole;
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
	struct grid grid = {
		.columns = graph_columns,
		.usual_columns = "total_samples,total_seconds,total_"
				 "percent,calls,basis,cycle,caller,callee",
		.cell = graph_cell,
		.context = &table,
		.expect = expect_line,
		.spare_columns =
			"basis total_samples total_seconds samples cycle"
	};
	const struct event_summary *event = &tally->events[tally->query.event];
	AUTO_FREE char *usual = NULL;
	AUTO_VEC column_vec columns = columns_listed(graph_columns);
	bool is_cut = false;

	if (table.in_blocks) {
		is_cut = list_blocks(&table, wanted, request);
		for (size_t i = 0; i < ARRAY_LEN(block_columns); i++)
			vec_push(&columns, block_columns[i]);
		grid.columns = columns.at;
		usual = xasprintf(
			"samples,total_%s,total_percent,%srole,function",
			event_amount(event),
			shown.sheet && !event->has_arcs ? "" : "calls,");
		grid.usual_columns = usual;
		grid.heading = block_heading;
		grid.tone = line_tone;
		grid.is_fitted = true;
		shown.limit = 0;
	} else {
		if (event_has_only_weights(event) && !event->is_clock)
			grid.usual_columns = "total_weight,total_percent,calls,"
					     "basis,cycle,caller,callee";
		list_arcs(&table, wanted);
	}
	grid.rows = table.lines.len;
	print_totals_heading(tally, request, out);
	grid_write(&grid, &shown, out);
	if (is_cut)
		say_comment(out, "--all shows the rest%s",
			    wanted ? ""
				   : ", and --function NAME one block whole");
	vec_clear(&table.lines);
}
