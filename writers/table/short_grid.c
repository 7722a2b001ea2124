#include "writers/table/short_grid.h"

#include "analysis/keys.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "model/commands.h"
#include "writers/table/printer.h"

enum {
	// Names that are narrower say too little.
	LEAST_NAME_WIDTH = 32,
	LEAST_TEXT_WIDTH = 12,
};

// A path is told by its end.
#define PATH_KEYS                                                      \
	(KEY_BIT(KEY_LINE) | KEY_BIT(KEY_FILE) | KEY_BIT(KEY_OBJECT) | \
	 KEY_BIT(KEY_RUN) | KEY_BIT(KEY_WAITS_ON))

static bool shows_key(const struct column *column, uint32_t keys)
{
	return column->shows == SHOWS_KEY && KEY_BIT(column->id) & keys;
}

static void put_cut_text(struct buffer *out, const struct column *column,
			 struct span text, size_t width)
{
	SCOPED(buffer_clear) struct buffer command = { 0 };

	if (text_width(text) > width &&
	    shows_key(column, KEY_BIT(KEY_COMMAND))) {
		command_put_short(&command, text);
		text = buffer_span(&command);
	}

	const bool fits = text_width(text) <= width;
	const bool keeps_end = !fits && shows_key(column, PATH_KEYS);

	if (!fits)
		text = (keeps_end ? text_tail : text_head)(text, width - 1);
	buffer_printf(out, "%s%.*s%s", keeps_end ? CUT_MARK : "", (int)text.len,
		      text.at, fits || keeps_end ? "" : CUT_MARK);
}

static bool is_function(const struct column *column, const struct cell *cell)
{
	return cell->kind == CELL_TEXT && column->names_functions &&
	       !cell->is_no_function;
}

static struct cell short_cell(const void *context, size_t row,
			      const struct column *column,
			      struct buffer *scratch)
{
	const struct short_grid *view = context;
	const struct cell cell =
		view->whole->cell(view->whole->context, row, column, scratch);
	const bool is_name = is_function(column, &cell);

	if (cell.kind != CELL_TEXT ||
	    (!is_name &&
	     (!view->text_width || strlen(cell.text) <= view->text_width)))
		return cell;

	// The cell's text may lie in the scratch buffer.
	AUTO_FREE char *text = xstrdup(cell.text);

	scratch->len = 0;
	if (is_name) {
		buffer_append(scratch, text, cell.indent);
		buffer_puts(scratch,
			    short_name(&view->names, text + cell.indent));
	} else {
		put_cut_text(scratch, column, span_of(text), view->text_width);
	}
	return cell_text(buffer_text(scratch));
}

static const char *same_heading(const void *context, size_t row,
				struct buffer *scratch)
{
	const struct grid *whole = ((const struct short_grid *)context)->whole;

	return whole->heading(whole->context, row, scratch);
}

// Adds the column's names to the view's, and returns its unshortened width.
static size_t measure(struct short_grid *view, const u32_vec *rows,
		      const struct column *column)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };
	size_t width = strlen(column->name);

	vec_each (row, rows) {
		const struct cell cell = view->whole->cell(
			view->whole->context, *row, column, &scratch);

		if (is_function(column, &cell))
			short_names_add_indented(&view->names,
						 cell.text + cell.indent,
						 cell.indent);
		text.len = 0;
		cell_put(&text, &cell, escape_for_terminal);
		if (text.len > width)
			width = MAX(width, text_width(buffer_span(&text)));
	}
	return width;
}

struct line_plan {
	const struct grid *grid;
	const struct grid_request *request;
	u32_vec *columns;
	// By the grid's column.
	const size_t *widths;
};

// The width of a line in which no text that can be shortened is over `most`.
static size_t line_width(const struct line_plan *plan, size_t most)
{
	const struct column *first = &plan->grid->columns[plan->columns->at[0]];
	const size_t with_sign = strlen("# ") + strlen(first->name);
	size_t sum = COLUMN_GAP * (plan->columns->len - 1);

	sum += subtract_saturating(with_sign,
				   plan->widths[plan->columns->at[0]]);
	vec_each (index, plan->columns) {
		const struct column *column = &plan->grid->columns[*index];
		const size_t width = plan->widths[*index];

		if (plan->request->sheet ? column->is_text
					 : column->names_functions)
			sum += MIN(width, most);
		else
			sum += MIN(width, WIDEST_PADDING);
	}
	return sum;
}

static void drop_spare_columns(const struct line_plan *plan)
{
	u32_vec *columns = plan->columns;

	for (struct span spare = span_of(plan->grid->spare_columns ?: "");
	     spare.len &&
	     line_width(plan, LEAST_NAME_WIDTH) > plan->request->line_width;) {
		struct span names = span_cut(&spare, ' ');

		while (names.len) {
			const int dropped = grid_find_column(
				plan->grid->columns, span_cut(&names, ','));

			vec_keep_if(index, columns, (int)*index != dropped);
		}
	}
}

void short_grid_init(struct short_grid *view, const struct grid *whole,
		     const struct grid_request *request, const u32_vec *rows,
		     u32_vec *columns)
{
	size_t count = 0;

	while (whole->columns[count].name)
		count++;

	AUTO_FREE size_t *widths = xcalloc(count + 1, sizeof(*widths));

	*view = (struct short_grid){ .grid = *whole, .whole = whole };
	view->grid.context = view;
	view->grid.cell = short_cell;
	view->grid.heading = whole->heading ? same_heading : NULL;
	view->grid.expect = NULL;
	vec_each (index, columns)
		widths[*index] = measure(view, rows, &whole->columns[*index]);

	const struct line_plan plan = { whole, request, columns, widths };
	const size_t least =
		request->sheet ? LEAST_TEXT_WIDTH : LEAST_NAME_WIDTH;
	size_t most = MAX(request->line_width, least);

	if (request->sheet && !request->columns)
		drop_spare_columns(&plan);
	while (most > least && line_width(&plan, most) > request->line_width)
		most--;
	view->text_width = request->sheet ? most : 0;
	short_names_choose(&view->names,
			   whole->has_plain_names ? SHORTEN_ALL : SHORTEN_LONG,
			   most);
}

void short_grid_clear(struct short_grid *view)
{
	short_names_clear(&view->names);
}
