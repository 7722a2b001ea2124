#include "writers/table/tree_table.h"

#include "model/anonymous.h"
#include "model/short_names.h"
#include "writers/comments.h"
#include "writers/table/cells.h"

// Deeper nodes are told by their depth, so that their names stay in sight.
#define MOST_INDENTS 24
#define NAME_WIDTH 80

enum tree_column {
	COLUMN_SAMPLES,
	COLUMN_SECONDS,
	COLUMN_PERCENT,
	COLUMN_TOTAL_SAMPLES,
	COLUMN_TOTAL_SECONDS,
	COLUMN_TOTAL_PERCENT,
	COLUMN_BASIS,
	COLUMN_DEPTH,
	COLUMN_MODULE,
	COLUMN_FUNCTION,
	COLUMN_NAME,
};

const struct column tree_columns[] = {
	{ "samples", "the samples in the function's own code, on this path",
	  false },
	{ "seconds", "the same in seconds, where the event is a clock", false },
	{ "percent", "the same as a share of the profile", false },
	{ "total_samples", "the samples of the whole branch", false },
	{ "total_seconds", "the same in seconds", false },
	{ "total_percent", "the same as a share", false },
	{ "basis", "whether costs are measured or estimated", true },
	{ "depth", "0 for a root, 1 for its branches, and so on", false },
	{ "module", "the executable or library", true },
	{ "function", "the function's whole name", true },
	{ "name", "its short name, which in text is indented", true },
	{ 0 },
};

struct tree_table {
	const struct call_tree *tree;
	bool inverted, is_drawn;
	struct short_names names;
};

static void tree_table_clear(struct tree_table *table)
{
	short_names_clear(&table->names);
}

static struct cell name_cell(const struct tree_table *table,
			     const struct call_node *node,
			     struct buffer *scratch)
{
	const char *name = node->caption
				   ? short_name(&table->names, node->caption)
				   : TREE_OTHER_NAME;

	if (!table->is_drawn)
		return cell_text(name);
	scratch->len = 0;
	buffer_repeat(scratch, ' ', 2 * (size_t)MIN(node->depth, MOST_INDENTS));
	if (node->depth > MOST_INDENTS)
		buffer_printf(scratch, "%u: ", node->depth);
	if (node->skipped)
		buffer_printf(scratch, "[+%u] ", node->skipped);
	if (node->cycle)
		buffer_printf(scratch, "[cycle %u] ", node->cycle);

	const uint16_t indent = (uint16_t)scratch->len;

	buffer_puts(scratch, name);
	return (struct cell){ CELL_TEXT, .indent = indent,
			      .text = buffer_text(scratch) };
}

static struct cell tree_cell(const void *context, size_t row, uint32_t column,
			     struct buffer *scratch)
{
	const struct tree_table *table = context;
	const struct tally *tally = table->tree->tally;
	const struct profile *prof = tally->prof;
	const uint32_t event = tally->query.event;
	const struct call_node *node = &table->tree->nodes.at[row + 1];
	const bool is_self = column < COLUMN_TOTAL_SAMPLES;
	const struct cost *cost = is_self ? &node->self : &node->total;

	if (is_self && table->inverted)
		return NO_CELL;
	switch (column) {
	case COLUMN_SAMPLES:
	case COLUMN_TOTAL_SAMPLES:
		return samples_cell(tally, event, cost);
	case COLUMN_SECONDS:
	case COLUMN_TOTAL_SECONDS:
		return seconds_cell(tally, event, cost);
	case COLUMN_PERCENT:
	case COLUMN_TOTAL_PERCENT:
		return percent_cell(tally, event, cost);
	case COLUMN_BASIS:
		return basis_cell(tally);
	case COLUMN_DEPTH:
		return cell_integer(node->depth);
	case COLUMN_MODULE:
		return cell_text(profile_text(
			prof, prof->functions.at[node->function].module));
	case COLUMN_FUNCTION:
		return cell_text(node->caption
					 ? function_name(prof, node->function)
					 : TREE_OTHER_NAME);
	default:
		return name_cell(table, node, scratch);
	}
}

// Text that is an estimate says so on every row, since rows get copied alone.
static char *usual_columns(const struct tree_table *table)
{
	const struct tally *tally = table->tree->tally;
	const char *amount = tally->events[tally->query.event].is_clock
				     ? "seconds"
				     : "samples";

	if (!table->is_drawn)
		return xstrdup("depth,samples,seconds,percent,total_samples,"
			       "total_seconds,total_percent,basis,module,name");
	return xasprintf("total_%s,total_percent,%s%sname", amount,
			 table->inverted ? "" : "percent,",
			 tally->totals == TOTALS_ESTIMATED ? "basis," : "");
}

static void print_notes(const struct call_tree *tree, FILE *out)
{
	const struct tally *tally = tree->tally;
	const uint64_t whole = tally->events[tally->query.event].total.weight;
	bool has_skips = false;

	vec_each (node, &tree->nodes)
		has_skips |= node->skipped;
	if (has_skips)
		say_comment(out, "[+N] stands for N frames that only pass "
				 "their time on.");
	if (tree->heaviest_left_out)
		say_comment(out,
			    "Branches of %.3g%% or less are left out; see "
			    "--min, --function and --mine.",
			    100 * (double)tree->heaviest_left_out /
				    (double)whole);
}

void tree_table_print(const struct call_tree *tree, bool inverted,
		      const struct table_request *request, FILE *out)
{
	struct grid_request shown = request->grid;
	SCOPED(tree_table_clear)
	struct tree_table table = { tree, inverted,
				    .is_drawn = shown.format == GRID_TEXT &&
						!shown.sort };
	AUTO_FREE char *usual = usual_columns(&table);
	const struct grid grid = {
		.columns = tree_columns,
		.usual_columns = usual,
		.rows = tree->nodes.len - 1,
		.has_plain_names = !(grid_named_columns(tree_columns, &shown) >>
					     COLUMN_FUNCTION &
				     1),
		.cell = tree_cell,
		.context = &table
	};

	// With a line to fit, it is the grid that shortens them.
	vec_each (node, &tree->nodes)
		if (node->caption && !shown.line_width)
			short_names_add(&table.names, node->caption);
	short_names_choose(&table.names, SHORTEN_ALL, NAME_WIDTH);
	// Unless the rows are sorted, -n has counted the heaviest branches.
	shown.limit = shown.sort ? shown.limit : 0;
	print_totals_heading(tree->tally, request, out);
	grid_write(&grid, &shown, out);
	if (grid_has_comments(&shown))
		print_notes(tree, out);
}
