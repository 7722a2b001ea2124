#include "writers/table/grid_text.h"

#include "base/escape.h"
#include "base/together.h"
#include "base/utf8.h"

enum {
	SPARE_BYTES = 32,
};

// The text of the cells of some rows, and how wide their columns are.
struct layout {
	const struct printer *printer;
	const uint32_t *rows;
	size_t count;

	size_t *widths;
	// It ends in SPARE_BYTES, for put_text to read.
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
	// Most cells are short numbers. Growing by steps would copy them all.
	buffer_room(&layout.text, layout.count * p->columns.len * 8);
	layout.widths = xcalloc(p->columns.len, sizeof(size_t));
	for (size_t i = 0; i < padded_columns && !p->request->rows_only; i++)
		layout.widths[i] = strlen(shown_column(p, i)->name) +
				   (i ? 0 : strlen("# "));
	for (size_t row = 0; row < layout.count; row++) {
		printer_look_ahead(p, &layout.rows[row]);
		for (size_t i = 0; i < p->columns.len; i++) {
			const struct cell cell = p->grid->cell(
				p->grid->context, layout.rows[row],
				shown_column(p, i), &scratch);
			const size_t start = layout.text.len;
			const bool is_padded = i < padded_columns;

			cell_put(&layout.text, &cell,
				 is_padded && !p->request->sheet
					 ? escape_as_word
					 : escape_for_terminal);

			const size_t len = layout.text.len - start;

			*length++ = (uint32_t)len;
			// No text has more columns than bytes.
			if (!is_padded || len <= layout.widths[i])
				continue;

			const size_t width = text_width(
				span_after(buffer_span(&layout.text), start));

			layout.widths[i] = MAX(
				layout.widths[i],
				p->request->sheet ? width
						  : MIN(width, WIDEST_PADDING));
		}
	}
	buffer_repeat(&layout.text, 0, SPARE_BYTES);
	*(struct layout *)context = layout;
}

// Copies of a fixed size are several times faster. So each of these may spoil,
// and the second read, up to SPARE_BYTES past the end that it returns.
static inline char *put_blanks(char *at, size_t count)
{
	if (count <= SPARE_BYTES)
		memset(at, ' ', SPARE_BYTES);
	else
		memset(at, ' ', count);
	return at + count;
}

static inline char *put_text(char *at, struct span text)
{
	if (text.len <= SPARE_BYTES)
		memcpy(at, text.at, SPARE_BYTES);
	else
		memcpy(at, text.at, text.len);
	return at + text.len;
}

// With the gap that follows it.
static inline char *put_padded(char *at, struct span text, size_t width,
			       bool is_text)
{
	const size_t padding = subtract_saturating(
		width, is_text && width ? text_width(text) : text.len);
	const size_t before = is_text ? 0 : padding;

	return put_blanks(put_text(put_blanks(at, before), text),
			  padding - before + COLUMN_GAP);
}

// Returns where the cells' text ends.
static const char *put_row(struct printer *p, const size_t *widths,
			   const char *text, const uint32_t *lengths)
{
	const size_t count = p->columns.len;
	size_t room = SPARE_BYTES;

	for (size_t i = 0; i < count; i++)
		room += lengths[i] + widths[i] + COLUMN_GAP;

	char *at = buffer_room(&p->pending, room);

	for (size_t i = 0; i < count; text += lengths[i++])
		at = put_padded(at, (struct span){ text, lengths[i] },
				widths[i], shown_column(p, i)->is_text);
	p->pending.len = (size_t)(at - COLUMN_GAP - p->pending.at);
	return text;
}

// Marks the pending text from `start` on.
static void mark(const struct printer *p, size_t start, enum tone tone,
		 const char *subject)
{
	struct sheet *sheet = p->request->sheet;
	const size_t printed = sheet_position(sheet);

	sheet_mark(sheet, printed + start, printed + p->pending.len, tone,
		   subject);
}

static void mark_row(struct printer *p, size_t start, uint32_t row)
{
	const struct grid *grid = p->whole;
	const int column = p->subject_column;
	const struct cell subject =
		column < 0 ? NO_CELL
			   : grid->cell(grid->context, row,
					&grid->columns[column], &p->scratch);

	mark(p, start, grid->tone ? grid->tone(grid->context, row) : TONE_PLAIN,
	     subject.kind == CELL_TEXT ? subject.text : NULL);
}

static void print_header(struct printer *p, const size_t *widths)
{
	SCOPED(buffer_clear) struct buffer names = { 0 };
	AUTO_FREE uint32_t *lengths = xcalloc(p->columns.len, sizeof(*lengths));

	for (size_t i = 0; i < p->columns.len; i++) {
		const struct column *column = shown_column(p, i);
		const size_t start = names.len;

		buffer_puts(&names, !i && column->is_text ? "# " : "");
		buffer_puts(&names, column->name);
		lengths[i] = (uint32_t)(names.len - start);
	}
	buffer_repeat(&names, 0, SPARE_BYTES);
	put_row(p, widths, names.at, lengths);
	p->pending.at[0] = '#';
	if (p->request->sheet)
		mark(p, 0, TONE_HEADING, NULL);
	printer_end_line(p);
}

static void print_heading(struct printer *p, uint32_t row)
{
	const char *heading =
		p->grid->heading(p->grid->context, row, &p->scratch);

	if (!heading)
		return;
	buffer_puts(&p->pending, *heading ? "# " : "#");
	escape_for_terminal(&p->pending, heading);
	printer_end_line(p);
}

static void print_rows(struct printer *p, const struct layout *layout)
{
	const char *text = layout->text.at;

	for (size_t row = 0; row < layout->count; row++) {
		if (p->grid->heading && !p->request->rows_only)
			print_heading(p, layout->rows[row]);

		const size_t start = p->pending.len;

		text = put_row(p, layout->widths, text,
			       layout->lengths + row * p->columns.len);
		// A row must not pass for a comment.
		if (p->pending.at[start] == '#') {
			buffer_putc(&p->pending, ' ');
			memmove(p->pending.at + start + 1,
				p->pending.at + start,
				p->pending.len - start - 1);
			p->pending.at[start] = ' ';
		}
		if (p->request->sheet)
			mark_row(p, start, layout->rows[row]);
		printer_end_line(p);
	}
}

void grid_text_print(struct printer *p)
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
	if (!p->request->rows_only && !p->grid->is_continued)
		print_header(p, top.widths);
	print_rows(p, &top);
	print_rows(p, &bottom);
}
