#include "writers/comments.h"

#include "base/escape.h"
#include "base/utf8.h"

void say_line(FILE *out, const char *start, const char *text)
{
	SCOPED(buffer_clear) struct buffer line = { 0 };

	buffer_puts(&line, start);
	escape_for_terminal(&line, text);
	buffer_putc(&line, '\n');
	fwrite(line.at, 1, line.len, out);
}

void say_comment(FILE *out, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGS(format);

	say_line(out, *text ? "# " : "#", text);
}

void say_wrapped(FILE *out, const char *first, const char *rest,
		 const char *text)
{
	SCOPED(buffer_clear) struct buffer escaped = { 0 };
	size_t column = text_width(span_of(first));
	const char *gap = "";

	escape_for_terminal(&escaped, text);
	fputs(first, out);
	for (struct span left = span_trim(buffer_span(&escaped)); left.len;
	     gap = " ") {
		const struct span word = span_word(&left);

		if (*gap && column + 1 + text_width(word) > LINE_WIDTH) {
			fprintf(out, "\n%s", rest);
			column = text_width(span_of(rest));
			gap = "";
		}
		fputs(gap, out);
		fwrite(word.at, 1, word.len, out);
		column += strlen(gap) + text_width(word);
	}
	fputc('\n', out);
}
