#include "writers/table/short_grid.h"

enum {
	// Names that are narrower say too little. It is better to wrap.
	LEAST_NAME_WIDTH = 32,
};

static struct cell short_cell(const void *context, size_t row,
			      const struct column *column,
			      struct buffer *scratch)
{
	const struct short_grid *view = context;
	const struct cell cell =
		view->whole->cell(view->whole->context, row, column, scratch);

	if (cell.kind != CELL_TEXT || !column->names_functions)
		return cell;

	const char *name = short_name(&view->names, cell.text + cell.indent);

	// The cell's text may lie in the scratch buffer.
	AUTO_FREE char *indent = xstrndup(cell.text, cell.indent);

	if (name == cell.text + cell.indent)
		return cell;
	scratch->len = 0;
	buffer_puts(scratch, indent);
	buffer_puts(scratch, name);
	return cell_text(buffer_text(scratch));
}

static const char *same_heading(const void *context, size_t row,
				struct buffer *scratch)
{
	const struct grid *whole = ((const struct short_grid *)context)->whole;

	return whole->heading(whole->context, row, scratch);
}

static void add_names(struct short_grid *view, const u32_vec *rows,
		      const struct column *column)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };

	vec_each (row, rows) {
		const struct cell cell = view->whole->cell(
			view->whole->context, *row, column, &scratch);

		if (cell.kind == CELL_TEXT)
			short_names_add_indented(&view->names,
						 cell.text + cell.indent,
						 cell.indent);
	}
}

void short_grid_init(struct short_grid *view, const struct grid *whole,
		     const u32_vec *rows, const u32_vec *columns,
		     const size_t *widths, size_t line_width)
{
	size_t taken = COLUMN_GAP * (columns->len - 1), shares = 0;

	*view = (struct short_grid){ .grid = *whole, .whole = whole };
	view->grid.context = view;
	view->grid.cell = short_cell;
	view->grid.heading = whole->heading ? same_heading : NULL;
	view->grid.expect = NULL;
	for (size_t i = 0; i < columns->len; i++) {
		const struct column *column = &whole->columns[columns->at[i]];

		if (!column->names_functions) {
			taken += widths[i];
			continue;
		}

		add_names(view, rows, column);
		shares++;
	}

	const size_t room =
		(line_width - MIN(taken, line_width)) / (shares ?: 1);

	short_names_choose(&view->names,
			   whole->has_plain_names ? SHORTEN_ALL : SHORTEN_LONG,
			   MAX(room, (size_t)LEAST_NAME_WIDTH));
}

void short_grid_clear(struct short_grid *view)
{
	short_names_clear(&view->names);
}
