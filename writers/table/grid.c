#include "writers/table/grid.h"

#include <jansson.h>
#include <math.h>

#include "base/escape.h"
#include "writers/comments.h"
#include "writers/table/grid_sort.h"
#include "writers/table/grid_text.h"
#include "writers/table/short_grid.h"

int grid_find_column(const struct column *columns, struct span name)
{
	for (int i = 0; columns[i].name; i++)
		if (span_is(span_trim(name), columns[i].name))
			return i;
	return -1;
}

static struct cell cell_at(struct printer *p, uint32_t row, uint32_t column)
{
	return p->grid->cell(p->grid->context, row, &p->grid->columns[column],
			     &p->scratch);
}

static void print_separated(struct printer *p, char separator,
			    void (*escape)(struct buffer *, const char *))
{
	if (!p->request->rows_only) {
		for (size_t i = 0; i < p->columns.len; i++) {
			buffer_repeat(&p->pending, separator, i > 0);
			buffer_puts(&p->pending,
				    p->grid->columns[p->columns.at[i]].name);
		}
		printer_end_line(p);
	}
	vec_each (row, &p->rows) {
		printer_look_ahead(p, row);
		for (size_t i = 0; i < p->columns.len; i++) {
			const struct cell cell =
				cell_at(p, *row, p->columns.at[i]);

			buffer_repeat(&p->pending, separator, i > 0);
			cell_put(&p->pending, &cell, escape);
		}
		printer_end_line(p);
	}
}

static void print_markdown_header(struct printer *p)
{
	vec_each (column, &p->columns) {
		const char *name = p->grid->columns[*column].name;

		buffer_puts(&p->pending, "| ");
		// A label's name is the input's choice.
		if (strchr(name, ':'))
			escape_for_markdown_cell(&p->pending, name);
		else
			buffer_puts(&p->pending, name);
		buffer_putc(&p->pending, ' ');
	}
	buffer_puts(&p->pending, "|\n");
	vec_each (column, &p->columns)
		buffer_puts(&p->pending, p->grid->columns[*column].is_text
						 ? "|---"
						 : "|--:");
	buffer_puts(&p->pending, "|\n");
}

static void print_markdown(struct printer *p)
{
	if (!p->request->rows_only)
		print_markdown_header(p);
	vec_each (row, &p->rows) {
		vec_each (column, &p->columns) {
			const struct cell cell = cell_at(p, *row, *column);

			buffer_puts(&p->pending, "| ");
			cell_put(&p->pending, &cell, escape_for_markdown_cell);
			buffer_putc(&p->pending, ' ');
		}
		buffer_putc(&p->pending, '|');
		printer_end_line(p);
	}
	if (p->rows.len < p->grid->rows && !p->request->rows_only)
		buffer_printf(&p->pending, "\nand %zu more\n",
			      p->grid->rows - p->rows.len);
}

static json_t *json_of_cell(const struct cell *cell)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	cell_put(&text, cell, escape_to_utf8);
	switch (cell->kind) {
	case CELL_INTEGER:
		return json_integer(
			(json_int_t)MIN(cell->integer, (uint64_t)INT64_MAX));
	case CELL_DECIMAL:
		return isfinite(cell->decimal)
			       ? json_real(strtod(buffer_text(&text), NULL))
			       : json_null();
	case CELL_TEXT:
		return json_string(buffer_text(&text));
	default:
		return json_null();
	}
}

static void print_json(struct printer *p)
{
	fputc('[', p->out);
	vec_each (row, &p->rows) {
		json_t *object = xcheck(json_object());

		vec_each (column, &p->columns) {
			const struct cell cell = cell_at(p, *row, *column);

			json_object_set_new(object,
					    p->grid->columns[*column].name,
					    xcheck(json_of_cell(&cell)));
		}
		fputs(row == p->rows.at ? "\n" : ",\n", p->out);
		json_dumpf(object, p->out, JSON_REAL_PRECISION(15));
		json_decref(object);
	}
	fputs("\n]\n", p->out);
}

// For the rows that a screen has no room for, which follow the printer's.
static void print_rest(struct printer *p)
{
	const struct grid *grid = p->whole;
	const int column = grid_find_column(grid->columns, span_of("percent"));
	double percent = 0;

	for (size_t i = p->rows.len; i < grid->rows && column >= 0; i++) {
		const struct cell cell =
			cell_at(p, p->rows.at[i], (uint32_t)column);

		percent += cell.kind == CELL_DECIMAL ? cell.decimal : 0;
	}
	fprintf(p->out, "# and %zu more", grid->rows - p->rows.len);
	if (percent > 0 && percent <= 100)
		fprintf(p->out, ", with %.2f%% in all", percent);
	fputs("; --all shows them\n", p->out);
}

void grid_write(const struct grid *grid, const struct grid_request *request,
		FILE *out)
{
	SCOPED(printer_clear)
	struct printer p = {
		.grid = grid, .whole = grid, .request = request, .out = out
	};
	SCOPED(short_grid_clear) struct short_grid view = { 0 };
	struct span names = span_of(request->columns ?: grid->usual_columns);

	do
		vec_push(&p.columns,
			 (uint32_t)grid_find_column(grid->columns,
						    span_cut(&names, ',')));
	while (names.len);
	for (uint32_t row = 0; row < grid->rows; row++)
		vec_push(&p.rows, row);
	if (request->sheet)
		p.subject_column = grid_find_column(
			grid->columns,
			span_of(request->sheet->subject_column ?: ""));
	if (request->sort)
		grid_sort(grid, span_of(request->sort), &p.rows);
	if (request->limit)
		p.rows.len = (size_t)MIN(p.rows.len, request->limit);
	else if (!grid->is_fitted)
		p.rows.len = MIN(p.rows.len, grid_room(request));
	if (request->line_width) {
		short_grid_init(&view, grid, request, &p.rows, &p.columns);
		p.grid = &view.grid;
	}
	switch (request->format) {
	case GRID_TEXT:
		grid_text_print(&p);
		break;
	case GRID_TSV:
		print_separated(&p, '\t', escape_for_terminal);
		break;
	case GRID_CSV:
		print_separated(&p, ',', escape_for_csv);
		break;
	case GRID_JSON:
		print_json(&p);
		break;
	case GRID_MARKDOWN:
		print_markdown(&p);
		break;
	}
	printer_flush(&p);
	if (p.rows.len < grid->rows && !request->limit)
		print_rest(&p);
	else if (p.rows.len < grid->rows && grid_has_comments(request))
		say_comment(out, "and %zu more", grid->rows - p.rows.len);
}
