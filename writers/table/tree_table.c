#include "writers/table/tree_table.h"

#include "model/anonymous.h"
#include "model/commands.h"
#include "model/short_names.h"
#include "writers/comments.h"
#include "writers/table/cells.h"

// Deeper nodes are told by their depth, so that their names stay in sight.
#define MOST_INDENTS 24
#define NAME_WIDTH 80

#define OTHER_NAME "[other]"

enum tree_column {
	COLUMN_DEPTH,
	COLUMN_COUNT,
	COLUMN_MODULE,
	COLUMN_FUNCTION,
	COLUMN_NAME,
};

const struct column tree_columns[] = {
	SELF_COLUMNS("the samples in the function's own code, on this path"),
	{ "percent", "the same as a share of the profile",
	  .shows = SHOWS_PERCENT },
	TOTAL_COLUMNS("the samples of the whole branch"),
	{ "total_low", "the least that total_percent could be, at 95%",
	  .shows = SHOWS_LOW, .is_total = true },
	{ "total_high", "the most, with every stack that was cut",
	  .shows = SHOWS_HIGH, .is_total = true },
	RATIO_COLUMNS,
	TOTAL_RATIO_COLUMNS("the ratio in the whole branch"),
	{ "basis", "whether costs are measured or estimated",
	  .shows = SHOWS_BASIS, .is_total = true, .is_text = true },
	{ "depth", "0 for a root, 1 for its branches, and so on",
	  .id = COLUMN_DEPTH },
	{ "count", "in a tree of processes, how many the row stands for",
	  .id = COLUMN_COUNT },
	{ "module", "the executable or library", .id = COLUMN_MODULE,
	  .is_text = true },
	{ "function", "the function's whole name", .id = COLUMN_FUNCTION,
	  .is_text = true, .names_functions = true },
	{ "name", "its short name, which in text is indented",
	  .id = COLUMN_NAME, .is_text = true, .names_functions = true },
	{ "KEY", "", .shows = SHOWS_KEY },
	{ 0 },
};

struct tree_table {
	const struct call_tree *tree;
	const struct keying *by;
	bool inverted, is_drawn;
	struct short_names names;
};

static void tree_table_clear(struct tree_table *table)
{
	short_names_clear(&table->names);
}

// Whether a caption is the value of that key.
static bool is_value_of(const struct tree_table *table,
			const struct caption *caption, enum key key)
{
	const struct profile *prof = table->tree->tally->prof;

	return caption && caption->kind == FRAME_KEY &&
	       !strcmp(profile_text(
			       prof,
			       prof->functions.at[caption->function].scope),
		       keying_name(table->by, key));
}

static struct cell name_cell(const struct tree_table *table,
			     const struct branch *node, struct buffer *scratch)
{
	const struct caption *caption =
		call_tree_caption(table->tree, node->node);
	const struct graph *graph = &table->tree->graph;
	const char *name =
		caption ? short_name(&table->names, caption->text) : OTHER_NAME;
	const uint32_t cycle =
		caption && graph->is_estimated
			? graph->calls->cycle
				  [graph->node_of_function[caption->function]]
			: 0;

	scratch->len = 0;
	if (table->is_drawn) {
		buffer_repeat(scratch, ' ',
			      2 * (size_t)MIN(node->depth, MOST_INDENTS));
		if (node->depth > MOST_INDENTS)
			buffer_printf(scratch, "%u: ", node->depth);
		if (node->skipped)
			buffer_printf(scratch, "[+%u] ", node->skipped);
		if (cycle)
			buffer_printf(scratch, "[cycle %u] ", cycle);
	}

	const uint16_t indent = (uint16_t)scratch->len;

	if (is_value_of(table, caption, KEY_COMMAND))
		command_put_short(scratch, span_of(name));
	else
		buffer_puts(scratch, name);
	return (struct cell){ CELL_TEXT,
			      .is_no_function =
				      caption && caption->kind == FRAME_KEY,
			      .indent = indent, .text = buffer_text(scratch) };
}

static struct cell cost_cell(const struct tree_table *table, uint32_t node,
			     const struct column *column)
{
	const struct call_tree *tree = table->tree;
	const bool is_ratio = column_is_ratio(column);
	struct amount amounts[2];

	if (!column->is_total && table->inverted)
		return NO_CELL;
	// An estimate is of the first event alone, and has no bounds.
	if (tree->graph.is_estimated &&
	    (is_ratio || column->which || column->shows == SHOWS_LOW ||
	     column->shows == SHOWS_HIGH))
		return NO_CELL;
	for (size_t i = 0; i <= is_ratio; i++)
		amounts[i] = call_tree_amount(tree, node, column->which + i,
					      column->is_total);
	return amount_cell(tree->tally, column, amounts);
}

static struct cell tree_cell(const void *context, size_t row,
			     const struct column *column,
			     struct buffer *scratch)
{
	const struct tree_table *table = context;
	const struct profile *prof = table->tree->tally->prof;
	const struct branch *branch = &table->tree->branches.at[row];
	const struct caption *caption =
		call_tree_caption(table->tree, branch->node);
	const uint32_t function = caption ? caption->function : 0;
	const uint32_t processes =
		call_tree_processes(table->tree, branch->node);

	if (column->shows == SHOWS_KEY)
		return is_value_of(table, caption, column->id)
			       ? cell_text(function_name(prof, function))
			       : NO_CELL;
	if (column->shows != SHOWS_OWN)
		return cost_cell(table, branch->node, column);
	switch (column->id) {
	case COLUMN_DEPTH:
		return cell_integer(branch->depth);
	case COLUMN_COUNT:
		return processes ? cell_integer(processes) : NO_CELL;
	case COLUMN_MODULE:
		return cell_text(function_module(prof, function));
	case COLUMN_FUNCTION:
		return cell_text(caption ? function_name(prof, function)
					 : OTHER_NAME);
	default:
		return name_cell(table, branch, scratch);
	}
}

// Text that is an estimate says so on every row, since rows get copied alone.
static char *usual_columns(const struct tree_table *table,
			   const struct table_plan *plan)
{
	const struct tally *tally = table->tree->tally;
	const char *amount = event_amount(&tally->events[tally->query.event]);
	struct buffer list = { 0 };

	buffer_puts(&list, table->is_drawn ? "" : "depth,");
	if (plan->suffixes[1])
		table_put_events(&list, plan, "total_");
	else if (table->is_drawn)
		buffer_printf(&list, "total_%s,total_percent,%s", amount,
			      table->inverted ? "" : "percent,");
	else
		buffer_puts(&list, "samples,seconds,percent,total_samples,"
				   "total_seconds,total_percent,");
	if (!table->is_drawn || tally->totals == TOTALS_ESTIMATED)
		buffer_puts(&list, "basis,");
	if (table->tree->processes.len)
		buffer_puts(&list, "count,");
	buffer_puts(&list, table->is_drawn ? "name" : "module,name");
	return buffer_take(&list);
}

static void print_notes(const struct call_tree *tree, FILE *out)
{
	bool has_skips = false;

	vec_each (branch, &tree->branches)
		has_skips |= branch->skipped;
	if (has_skips)
		say_comment(out, "[+N] stands for N frames that only pass "
				 "their time on.");
	if (tree->heaviest_left_out > 0)
		say_comment(out,
			    "Branches of %.3g%% or less are left out; see "
			    "--all, --function and --mine.",
			    100 * tree->heaviest_left_out);
}

void tree_table_print(const struct call_tree *tree, bool inverted,
		      const struct table_request *request,
		      const struct table_plan *plan, FILE *out)
{
	struct grid_request shown = request->grid;
	SCOPED(tree_table_clear)
	struct tree_table table = { tree, &plan->query.by, inverted,
				    .is_drawn = shown.format == GRID_TEXT &&
						!shown.sort };
	AUTO_FREE char *usual = usual_columns(&table, plan);
	const struct grid grid = {
		.columns = plan->columns.at,
		.usual_columns = usual,
		.rows = tree->branches.len,
		.has_plain_names = !table_names_column(request, "function"),
		.cell = tree_cell,
		.context = &table,
		.spare_columns = "total_seconds,total_samples percent",
		.is_fitted = !shown.sort
	};

	// With a line to fit, it is the grid that shortens them.
	vec_each (branch, &tree->branches) {
		const struct caption *caption =
			call_tree_caption(tree, branch->node);

		if (caption && caption->kind != FRAME_KEY && !shown.line_width)
			short_names_add(&table.names, caption->text);
	}
	short_names_choose(&table.names, SHORTEN_ALL, NAME_WIDTH);
	// Unless the rows are sorted, -n has counted the heaviest branches.
	shown.limit = shown.sort ? shown.limit : 0;
	grid_write(&grid, &shown, out);
	if (grid_has_comments(&shown))
		print_notes(tree, out);
}
