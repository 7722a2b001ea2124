#include "writers/table/grid.h"

#include <jansson.h>
#include <math.h>

#include "base/escape.h"
#include "base/together.h"
#include "writers/comments.h"
#include "writers/table/grid_sort.h"
#include "writers/table/short_grid.h"

enum {
	// A longer text pushes its row's later cells along, not every row's.
	WIDEST_PADDING = 32,
	FLUSH_BYTES = 1 << 16,
	MOST_PLACES = 9,
	LOOK_AHEAD_ROWS = 4,
};

static const uint64_t powers_of_ten[MOST_PLACES + 1] = {
	1,	10,	 100,	   1000,      10000,
	100000, 1000000, 10000000, 100000000, 1000000000
};

struct cell cell_seconds(uint64_t weight_ns, uint64_t event_weight_ns,
			 uint64_t event_samples)
{
	const uint64_t period_ns =
		event_samples ? event_weight_ns / event_samples : 0;
	int places = 3;

	while (period_ns && period_ns < powers_of_ten[MOST_PLACES - places])
		places++;
	return cell_decimal((double)weight_ns / (double)NS_PER_SECOND, places);
}

// A table can have millions of these, and printf would take most of its time.
static void put_decimal(struct buffer *out, double value, int places)
{
	const uint64_t unit = powers_of_ten[MIN(places, MOST_PLACES)];
	const double scaled = fabs(value) * (double)unit;

	if (!(scaled < 0x1p52) || places > MOST_PLACES) {
		buffer_printf(out, "%.*f", places, value);
		return;
	}

	const uint64_t digits = (uint64_t)llround(scaled);

	if (value < 0 && digits)
		buffer_putc(out, '-');
	buffer_put_u64(out, digits / unit);
	if (places) {
		const size_t point = out->len;

		buffer_put_u64(out, unit + digits % unit);
		out->at[point] = '.';
	}
}

static void put_cell(struct buffer *out, const struct cell *cell,
		     void (*escape)(struct buffer *, const char *))
{
	switch (cell->kind) {
	case CELL_UNKNOWN:
		buffer_putc(out, '-');
		break;
	case CELL_INTEGER:
		buffer_put_u64(out, cell->integer);
		break;
	case CELL_DECIMAL:
		put_decimal(out, cell->decimal, cell->places);
		break;
	case CELL_TEXT:
		escape(out, cell->text);
		break;
	}
}

int grid_find_column(const struct column *columns, struct span name)
{
	for (int i = 0; columns[i].name; i++)
		if (span_is(span_trim(name), columns[i].name))
			return i;
	return -1;
}

static uint64_t bits_of(const struct column *columns, const char *list)
{
	uint64_t bits = 0;

	for (struct span names = span_of(list ? list : ""); names.len;) {
		const int column =
			grid_find_column(columns, span_cut(&names, ','));

		if (column >= 0)
			bits |= UINT64_C(1) << column;
	}
	return bits;
}

uint64_t grid_named_columns(const struct column *columns,
			    const struct grid_request *request)
{
	return bits_of(columns, request->columns) |
	       bits_of(columns, request->sort);
}

struct printer {
	const struct grid *grid;
	const struct grid_request *request;
	FILE *out;
	u32_vec rows, columns;
	struct buffer pending, scratch;
};

static void printer_clear(struct printer *p)
{
	vec_clear(&p->rows);
	vec_clear(&p->columns);
	buffer_clear(&p->pending);
	buffer_clear(&p->scratch);
}

static struct cell cell_at(struct printer *p, uint32_t row, uint32_t column)
{
	return p->grid->cell(p->grid->context, row, column, &p->scratch);
}

static void look_ahead(const struct printer *p, const uint32_t *row)
{
	if (p->grid->expect && p->rows.at + p->rows.len - row > LOOK_AHEAD_ROWS)
		p->grid->expect(p->grid->context, row[LOOK_AHEAD_ROWS]);
}

static void flush(struct printer *p)
{
	if (p->pending.len)
		fwrite(p->pending.at, 1, p->pending.len, p->out);
	p->pending.len = 0;
}

static void end_line(struct printer *p)
{
	buffer_putc(&p->pending, '\n');
	if (p->pending.len >= FLUSH_BYTES)
		flush(p);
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
		end_line(p);
	}
	vec_each (row, &p->rows) {
		look_ahead(p, row);
		for (size_t i = 0; i < p->columns.len; i++) {
			const struct cell cell =
				cell_at(p, *row, p->columns.at[i]);

			buffer_repeat(&p->pending, separator, i > 0);
			put_cell(&p->pending, &cell, escape);
		}
		end_line(p);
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
			put_cell(&p->pending, &cell, escape_for_markdown_cell);
			buffer_putc(&p->pending, ' ');
		}
		buffer_putc(&p->pending, '|');
		end_line(p);
	}
	if (p->rows.len < p->grid->rows && !p->request->rows_only)
		buffer_printf(&p->pending, "\nand %zu more\n",
			      p->grid->rows - p->rows.len);
}

static json_t *json_of_cell(const struct cell *cell)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	put_cell(&text, cell, escape_to_utf8);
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

// The text of the cells of some rows, and how wide their columns are.
struct layout {
	const struct printer *printer;
	const uint32_t *rows;
	size_t count;

	size_t *widths;
	struct buffer text;
	uint32_t *lengths;
};

static void layout_clear(struct layout *layout)
{
	free(layout->widths);
	buffer_clear(&layout->text);
	free(layout->lengths);
}

static const struct column *shown_column(const struct printer *p, size_t i)
{
	return &p->grid->columns[p->columns.at[i]];
}

// It works on a copy, since the two halves' layouts may share a cache line.
static void lay_out(void *context)
{
	struct layout layout = *(struct layout *)context;
	const struct printer *p = layout.printer;
	// The last of a row needs no padding if it is a name.
	const size_t padded_columns =
		p->columns.len - shown_column(p, p->columns.len - 1)->is_text;
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	uint32_t *length =
		xcalloc(layout.count, p->columns.len * sizeof(*length));

	layout.lengths = length;
	layout.widths = xcalloc(p->columns.len, sizeof(size_t));
	for (size_t i = 0; i < padded_columns && !p->request->rows_only; i++)
		layout.widths[i] = strlen(shown_column(p, i)->name) +
				   (i ? 0 : strlen("# "));
	for (size_t row = 0; row < layout.count; row++) {
		look_ahead(p, &layout.rows[row]);
		for (size_t i = 0; i < p->columns.len; i++) {
			const struct cell cell = p->grid->cell(
				p->grid->context, layout.rows[row],
				p->columns.at[i], &scratch);
			const size_t start = layout.text.len;
			const bool is_padded = i < padded_columns;

			put_cell(&layout.text, &cell,
				 is_padded && !p->request->at_terminal
					 ? escape_as_word
					 : escape_for_terminal);

			const size_t len = layout.text.len - start;
			const size_t width = MIN(len, (size_t)WIDEST_PADDING);

			*length++ = (uint32_t)len;
			if (is_padded && width > layout.widths[i])
				layout.widths[i] = width;
		}
	}
	*(struct layout *)context = layout;
}

static void put_padded(struct printer *p, const struct layout *layout, size_t i,
		       struct span text)
{
	const bool is_text = shown_column(p, i)->is_text;
	const size_t width =
		is_text && layout->widths[i] ? text_width(text) : text.len;
	const size_t padding =
		layout->widths[i] - MIN(width, layout->widths[i]);
	const size_t gap = i + 1 < p->columns.len ? 2 : 0;
	char *at = buffer_room(&p->pending, padding + text.len + gap);

	memset(at, ' ', padding + text.len + gap);
	memcpy(at + (is_text ? 0 : padding), text.at, text.len);
	p->pending.len += padding + text.len + gap;
}

static void print_text_header(struct printer *p, const struct layout *layout)
{
	for (size_t i = 0; i < p->columns.len; i++) {
		const struct column *column = shown_column(p, i);
		AUTO_FREE char *name =
			xasprintf("%s%s", !i && column->is_text ? "# " : "",
				  column->name);

		put_padded(p, layout, i, span_of(name));
	}
	p->pending.at[0] = '#';
	end_line(p);
}

static void print_heading(struct printer *p, uint32_t row)
{
	const char *heading =
		p->grid->heading(p->grid->context, row, &p->scratch);

	if (!heading)
		return;
	buffer_puts(&p->pending, *heading ? "# " : "#");
	escape_for_terminal(&p->pending, heading);
	end_line(p);
}

static void print_text_rows(struct printer *p, const struct layout *layout)
{
	struct span text = buffer_span(&layout->text);
	size_t cell = 0;

	for (size_t row = 0; row < layout->count; row++) {
		if (p->grid->heading && !p->request->rows_only)
			print_heading(p, layout->rows[row]);

		const size_t start = p->pending.len;

		for (size_t i = 0; i < p->columns.len; i++, cell++) {
			put_padded(p, layout, i,
				   span_first(text, layout->lengths[cell]));
			text = span_after(text, layout->lengths[cell]);
		}
		// A row must not pass for a comment.
		if (p->pending.at[start] == '#') {
			buffer_putc(&p->pending, ' ');
			memmove(p->pending.at + start + 1,
				p->pending.at + start,
				p->pending.len - start - 1);
			p->pending.at[start] = ' ';
		}
		end_line(p);
	}
}

static void print_text(struct printer *p)
{
	const size_t half = p->rows.len / 2;
	SCOPED(layout_clear)
	struct layout top = { .printer = p,
			      .rows = p->rows.at,
			      .count = p->rows.len - half };
	SCOPED(layout_clear)
	struct layout bottom = { .printer = p,
				 .rows = half ? p->rows.at + top.count : NULL,
				 .count = half };

	run_together(p->rows.len, (struct task){ lay_out, &top },
		     (struct task){ lay_out, &bottom });
	for (size_t i = 0; i < p->columns.len; i++)
		top.widths[i] = bottom.widths[i] =
			MAX(top.widths[i], bottom.widths[i]);
	if (!p->request->rows_only)
		print_text_header(p, &top);
	print_text_rows(p, &top);
	print_text_rows(p, &bottom);
}

// From here on the printer shows the view.
static void shorten_names(struct printer *p, struct short_grid *view)
{
	SCOPED(layout_clear)
	struct layout whole = { .printer = p,
				.rows = p->rows.at,
				.count = p->rows.len };

	lay_out(&whole);
	short_grid_init(view, p->grid, &p->rows, &p->columns, whole.widths,
			p->request->line_width);
	p->grid = &view->grid;
}

void grid_write(const struct grid *grid, const struct grid_request *request,
		FILE *out)
{
	SCOPED(printer_clear)
	struct printer p = { .grid = grid, .request = request, .out = out };
	SCOPED(short_grid_clear) struct short_grid view = { 0 };
	struct span names = span_of(request->columns ? request->columns
						     : grid->usual_columns);

	do
		vec_push(&p.columns,
			 (uint32_t)grid_find_column(grid->columns,
						    span_cut(&names, ',')));
	while (names.len);
	for (uint32_t row = 0; row < grid->rows; row++)
		vec_push(&p.rows, row);
	if (request->sort)
		grid_sort(grid, span_of(request->sort), &p.rows);
	if (request->limit)
		p.rows.len = (size_t)MIN(p.rows.len, request->limit);
	if (request->line_width)
		shorten_names(&p, &view);
	switch (request->format) {
	case GRID_TEXT:
		print_text(&p);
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
	flush(&p);
	if (p.rows.len < grid->rows && grid_has_comments(request))
		say_comment(out, "and %zu more", grid->rows - p.rows.len);
}
