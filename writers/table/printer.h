// What the formats of a table share: its cells as text, and its pending lines.
#pragma once

#include "writers/table/grid.h"

struct printer {
	// What is printed, and the same before it was shortened.
	const struct grid *grid, *whole;
	const struct grid_request *request;
	FILE *out;
	// Those to show, in their order.
	u32_vec rows, columns;
	// The one whose values a screen wants to know, or -1.
	int subject_column;
	struct buffer pending, scratch;
};

void printer_clear(struct printer *p);
void printer_end_line(struct printer *p);
void printer_flush(struct printer *p);

// `row` points into the printer's rows, at the one that is next to be shown.
static inline void printer_look_ahead(const struct printer *p,
				      const uint32_t *row)
{
	const ptrdiff_t lead = 4;

	if (p->grid->expect && p->rows.at + p->rows.len - row > lead)
		p->grid->expect(p->grid->context, row[lead]);
}

// Blanks before it fill `width` columns, unless it is negative.
void cell_put_decimal(struct buffer *out, double value, int places,
		      size_t width);

static inline void cell_put(struct buffer *out, const struct cell *cell,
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
		cell_put_decimal(out, cell->decimal, cell->places, 0);
		break;
	case CELL_TEXT:
		escape(out, cell->text);
		break;
	}
}
