#include "cli/say.h"

#include "base/escape.h"
#include "cli/output.h"

enum {
	LINE_WIDTH = 80
};

static void say_line(FILE *out, const char *start, const char *text)
{
	SCOPED(buffer_clear) struct buffer line = { 0 };

	buffer_puts(&line, start);
	escape_for_terminal(&line, text);
	buffer_putc(&line, '\n');
	if (out == stderr)
		output_make_way_for_message();
	fwrite(line.at, 1, line.len, out);
}

PRINTF(3, 0)
static void say_formatted(FILE *out, const char *start, const char *format,
			  va_list args)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	buffer_vprintf(&text, format, args);
	say_line(out, text.len ? start : "#", buffer_text(&text));
}

void say_error(const struct error *err)
{
	for (const char *start = "profkit: "; err;
	     err = err->more, start = "  ")
		say_line(stderr, start, err->message);
}

void say_remark(const struct options *opts, const char *format, ...)
{
	va_list args;

	if (opts->quiet)
		return;
	va_start(args, format);
	say_formatted(stderr, "profkit: ", format, args);
	va_end(args);
}

void say_comment(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_formatted(out, "# ", format, args);
	va_end(args);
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
