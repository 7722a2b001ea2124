#include "writers/table/grid_sort.h"

static double number_of(const struct cell *cell)
{
	return cell->kind == CELL_INTEGER ? (double)cell->integer
					  : cell->decimal;
}

// Each is a row's cell in the column that is sorted by.
struct sorted_cell {
	struct cell cell;
	uint32_t row, position;
};

static int compare_cells(const void *a, const void *b, void *context)
{
	const struct sorted_cell *first = a, *second = b;
	const struct cell *x = &first->cell, *y = &second->cell;
	int order = 0;

	(void)context;
	if (x->kind == CELL_TEXT && y->kind == CELL_TEXT)
		order = strverscmp(x->text, y->text);
	else if (x->kind == CELL_UNKNOWN || y->kind == CELL_UNKNOWN ||
		 x->kind == CELL_TEXT || y->kind == CELL_TEXT)
		order = COMPARE(y->kind, x->kind);
	else if (x->ascends)
		order = COMPARE(number_of(x), number_of(y));
	else
		order = COMPARE(number_of(y), number_of(x));
	return order ? order : COMPARE(first->position, second->position);
}

// Rows that are equal in the column keep their order.
static void sort_by_column(const struct grid *grid, uint32_t column,
			   u32_vec *rows)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	AUTO_VEC VEC(struct sorted_cell) cells = { 0 };

	vec_each (row, rows) {
		struct cell cell = grid->cell(grid->context, *row,
					      &grid->columns[column], &scratch);

		if (cell.kind == CELL_TEXT)
			cell.text = xstrdup(cell.text);
		vec_push(&cells, (struct sorted_cell){ cell, *row,
						       (uint32_t)cells.len });
	}
	vec_sort(&cells, compare_cells, NULL);
	for (size_t i = 0; i < cells.len; i++) {
		rows->at[i] = cells.at[i].row;
		if (cells.at[i].cell.kind == CELL_TEXT)
			free((char *)cells.at[i].cell.text);
	}
}

// The first of the columns decides most, so it is sorted by last.
void grid_sort(const struct grid *grid, struct span names, u32_vec *rows)
{
	const int column =
		grid_find_column(grid->columns, span_cut(&names, ','));

	if (names.len)
		grid_sort(grid, names, rows);
	sort_by_column(grid, (uint32_t)column, rows);
}
