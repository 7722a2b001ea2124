#include "writers/sheet.h"

#include "base/utf8.h"
#include "model/short_names.h"

// A comment that is indented so far is a command, which stays whole so that it
// can be copied.
#define COMMAND_INDENT "#        "

void sheet_clear(struct sheet *sheet)
{
	vec_each (mark, &sheet->marks)
		free(mark->subject);
	vec_clear(&sheet->marks);
	vec_each (line, &sheet->lines)
		free(line->text);
	vec_clear(&sheet->lines);
}

FILE *sheet_begin(struct sheet *sheet, size_t room)
{
	sheet_clear(sheet);
	sheet->room = room;
	sheet->conclusion = SIZE_MAX;
	sheet->out =
		xcheck(open_memstream(&sheet->printed, &sheet->printed_len));
	return sheet->out;
}

size_t sheet_position(const struct sheet *sheet)
{
	return (size_t)ftell(sheet->out);
}

void sheet_mark(struct sheet *sheet, size_t start, size_t end, enum tone tone,
		const char *subject)
{
	vec_push(&sheet->marks,
		 (struct mark){ start, end, .tone = tone,
				.subject = subject ? xstrdup(subject) : NULL });
}

// Findings and remarks begin with their severity.
static enum tone tone_of(struct span text)
{
	static const char *const starts[] = { "# ",
					      "profkit: ", "old: ", "new: " };

	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		span_skip(&text, starts[i]);
	if (span_starts(text, "error") || span_starts(text, "regression:"))
		return TONE_BAD;
	if (span_starts(text, "warning"))
		return TONE_WARNING;
	return span_starts(text, "Verdict:") || span_starts(text, "Result:")
		       ? TONE_HEADING
		       : TONE_PLAIN;
}

// The start of a text that fits the width, up to a blank if there is one. A
// word that is too long is left for the terminal to wrap.
static struct span first_words(struct span text, size_t width)
{
	const struct span head = text_head(text, width);
	const size_t blank =
		span_find_last(span_first(text, head.len + 1), ' ');

	if (head.len == text.len)
		return text;
	if (blank != SPAN_NOT_FOUND && blank > head.len / 4)
		return span_first(text, blank);
	return span_first(
		text,
		add_saturating(head.len,
			       span_find(span_after(text, head.len), " ")));
}

void sheet_add_wrapped(struct sheet *sheet, struct span text, size_t width)
{
	const char *indent = span_starts(text, "#") ? "#   " : "  ";
	const enum tone tone = tone_of(text);
	const char *start = "";

	if (span_starts(text, COMMAND_INDENT) || width <= strlen(indent))
		width = SIZE_MAX;
	do {
		const struct span part =
			first_words(text, width - strlen(start));

		vec_push(&sheet->lines,
			 (struct sheet_line){ xasprintf("%s%.*s", start,
							(int)part.len, part.at),
					      .tone = tone });
		text = span_trim(span_after(text, part.len));
		start = indent;
	} while (text.len);
}

// Takes the marks from `first` on that lie in the row, and returns the next.
static size_t add_row(struct sheet *sheet, struct span row, size_t first,
		      size_t width)
{
	const size_t offset = (size_t)(row.at - sheet->printed);
	const bool fits = row.len <= width || text_width(row) <= width;
	const struct span kept = fits ? row : text_head(row, width - 1);
	char *text = xasprintf("%.*s%s", (int)kept.len, kept.at,
			       fits ? "" : CUT_MARK);
	size_t next = first;

	for (; next < sheet->marks.len &&
	       sheet->marks.at[next].start <= offset + row.len;
	     next++) {
		struct mark *mark = &sheet->marks.at[next];

		mark->line = sheet->lines.len;
		mark->start = MIN(mark->start - offset, kept.len);
		mark->end = mark->end - offset < kept.len ? mark->end - offset
							  : strlen(text);
	}
	vec_push(&sheet->lines,
		 (struct sheet_line){ text, first, next - first, TONE_PLAIN });
	return next;
}

void sheet_end(struct sheet *sheet, size_t width)
{
	size_t next_mark = 0, before_conclusion = 0;

	fclose(TAKE(sheet->out));
	for (struct span rest = { sheet->printed, sheet->printed_len };
	     rest.len;) {
		const struct span line = span_cut(&rest, '\n');
		const size_t start = (size_t)(line.at - sheet->printed);

		if (next_mark < sheet->marks.len &&
		    sheet->marks.at[next_mark].start <= start + line.len)
			next_mark = add_row(sheet, line, next_mark, width);
		else
			sheet_add_wrapped(sheet, line, width);
		if (start < sheet->conclusion)
			before_conclusion = sheet->lines.len;
	}
	sheet->conclusion = before_conclusion;
	free(TAKE(sheet->printed));
}
