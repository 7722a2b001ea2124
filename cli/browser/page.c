#include "cli/browser/page.h"

#include "base/utf8.h"

// The lines that stay in sight around the chosen one.
#define MARGIN ((size_t)2)

void page_free(struct page *page)
{
	if (!page)
		return;
	question_clear(&page->question);
	free(page);
}

static const struct mark *chosen(const struct page *page)
{
	const struct sheet *sheet = page->sheet;

	return page->cursor < sheet->marks.len ? &sheet->marks.at[page->cursor]
					       : NULL;
}

const char *page_subject(const struct page *page)
{
	return chosen(page) ? chosen(page)->subject : NULL;
}

void page_choose(struct page *page, const char *subject)
{
	const struct sheet *sheet = page->sheet;
	int best = 0;

	page->cursor = SIZE_MAX;
	vec_each (mark, &sheet->marks) {
		const bool is_sought = subject && mark->subject &&
				       !strcmp(mark->subject, subject);
		const int rank = 1 + (mark->tone == TONE_HOT) + 2 * is_sought;

		if (mark->tone != TONE_HEADING && rank > best) {
			best = rank;
			page->cursor = (size_t)(mark - sheet->marks.at);
		}
	}
}

void page_fix_cursor(struct page *page)
{
	if (page->cursor >= page->sheet->marks.len)
		page_choose(page, NULL);
}

static size_t column_of(const struct sheet *sheet, const struct mark *mark)
{
	return text_width(
		(struct span){ sheet->lines.at[mark->line].text, mark->start });
}

// The line's row, or its box in that column; SIZE_MAX if it has none.
static size_t mark_in(const struct sheet *sheet, size_t index, size_t column)
{
	const struct sheet_line *line = &sheet->lines.at[index];
	size_t found = line->first_mark;

	if (!line->marks || sheet->marks.at[found].tone == TONE_HEADING)
		return SIZE_MAX;
	while (found + 1 < line->first_mark + line->marks &&
	       column_of(sheet, &sheet->marks.at[found + 1]) <= column)
		found++;
	return found;
}

static size_t last_top(const struct page *page, size_t height)
{
	const size_t lines = page->sheet->lines.len;

	return subtract_saturating(lines, height);
}

void page_move(struct page *page, ptrdiff_t lines, size_t height)
{
	const struct sheet *sheet = page->sheet;
	const struct mark *from = chosen(page);
	const size_t distance = (size_t)labs(lines);
	const size_t before = page->cursor;

	for (size_t gone = 1; from; gone++) {
		const size_t line =
			lines < 0 ? from->line - gone : from->line + gone;

		if (line >= sheet->lines.len ||
		    (gone > distance && page->cursor != before))
			break;

		const size_t mark =
			mark_in(sheet, line, column_of(sheet, from));

		page->cursor = mark == SIZE_MAX ? page->cursor : mark;
	}
	if (page->cursor != before && distance == 1)
		return;
	page->top = lines < 0
			    ? page->top - MIN(distance, page->top)
			    : MIN(page->top + distance, last_top(page, height));
}

bool page_move_aside(struct page *page, ptrdiff_t step)
{
	const struct sheet *sheet = page->sheet;
	const size_t next = page->cursor + (size_t)step;

	if (!chosen(page) || next >= sheet->marks.len ||
	    sheet->marks.at[next].line != chosen(page)->line)
		return false;
	page->cursor = next;
	return true;
}

// A row's whole name counts, though the screen may show only a part of it.
static bool mark_holds(const struct sheet *sheet, const struct mark *mark,
		       const char *text)
{
	AUTO_FREE char *shown =
		xstrndup(sheet->lines.at[mark->line].text + mark->start,
			 mark->end - mark->start);

	return mark->tone != TONE_HEADING &&
	       (strcasestr(shown, text) ||
		(mark->subject && strcasestr(mark->subject, text)));
}

bool page_search(struct page *page, const char *text, ptrdiff_t skip)
{
	const struct sheet *sheet = page->sheet;
	const bool has_rows = chosen(page);
	const size_t count = has_rows ? sheet->marks.len : sheet->lines.len;
	size_t *position = has_rows ? &page->cursor : &page->top;

	for (size_t i = skip != 0; i < count + (skip != 0); i++) {
		const size_t at =
			(*position + (skip < 0 ? count - i : i)) % count;

		if (has_rows ? mark_holds(sheet, &sheet->marks.at[at], text)
			     : strcasestr(sheet->lines.at[at].text, text) !=
				       NULL) {
			*position = at;
			return true;
		}
	}
	return false;
}

void page_reveal(struct page *page, size_t height)
{
	const size_t margin = MIN(MARGIN, height / 3);

	if (chosen(page)) {
		const size_t line = chosen(page)->line;

		// After a jump it is in the middle, with all that it needs to
		// be understood.
		if (line + margin < page->top || line > page->top + height)
			page->top = subtract_saturating(line, height / 2);
		page->top = MIN(page->top, subtract_saturating(line, margin));
		page->top = MAX(page->top + height, line + margin + 1) - height;
	}
	page->top = MIN(page->top, last_top(page, height));
}
