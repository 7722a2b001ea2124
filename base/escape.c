#include "base/escape.h"

#include "base/utf8.h"

enum {
	ESCAPE_CONTROLS = 1,
	ESCAPE_BLANKS = 2,
};

static void escape(struct buffer *out, const char *text, unsigned what)
{
	const uint8_t *at = (const uint8_t *)text;

	while (*at) {
		const uint8_t *plain = at;
		uint32_t code = 0;

		while (*at > ' ' && *at < 0x7f)
			at++;
		buffer_append(out, plain, (size_t)(at - plain));
		if (!*at)
			break;

		const size_t len = utf8_decode(at, &code);

		if (len && !(what & ESCAPE_CONTROLS && utf8_is_control(code)) &&
		    !(what & ESCAPE_BLANKS && code == ' ')) {
			buffer_append(out, at, len);
			at += len;
		} else {
			buffer_printf(out, "\\x%02x", *at++);
		}
	}
}

void escape_for_terminal(struct buffer *out, const char *text)
{
	escape(out, text, ESCAPE_CONTROLS);
}

void escape_as_word(struct buffer *out, const char *text)
{
	escape(out, text, ESCAPE_CONTROLS | ESCAPE_BLANKS);
}

void escape_to_utf8(struct buffer *out, const char *text)
{
	escape(out, text, 0);
}

void escape_for_csv(struct buffer *out, const char *text)
{
	SCOPED(buffer_clear) struct buffer field = { 0 };
	const char first = text[strspn(text, " ")];
	// Where the decimal mark is a comma, spreadsheets split at semicolons.
	const bool needs_quotes = strpbrk(text, "\",;");

	if (first && strchr("=+-@", first))
		buffer_putc(&field, '\'');
	escape_for_terminal(&field, text);
	buffer_repeat(out, '"', needs_quotes);
	for (size_t i = 0; i < field.len; i++)
		buffer_repeat(out, field.at[i], field.at[i] == '"' ? 2 : 1);
	buffer_repeat(out, '"', needs_quotes);
}

void escape_for_markdown(struct buffer *out, const char *text)
{
	SCOPED(buffer_clear) struct buffer code = { 0 };
	size_t fence = 1;

	escape_for_terminal(&code, text);
	for (size_t i = 0, ticks = 0; i < code.len; i++) {
		ticks = code.at[i] == '`' ? ticks + 1 : 0;
		fence = MAX(fence, ticks + 1);
	}
	if (!code.len)
		return;

	// A blank at both ends is dropped when it is read.
	const bool is_padded = fence > 1 || code.at[0] == ' ';

	buffer_repeat(out, '`', fence);
	buffer_repeat(out, ' ', is_padded);
	buffer_put_span(out, buffer_span(&code));
	buffer_repeat(out, ' ', is_padded);
	buffer_repeat(out, '`', fence);
}

void escape_for_markdown_cell(struct buffer *out, const char *text)
{
	SCOPED(buffer_clear) struct buffer code = { 0 };

	escape_for_markdown(&code, text);
	for (const char *at = buffer_text(&code); *at; at++) {
		// Readers disagree on whether \\| ends a cell.
		if (at[0] == '\\' && at[1] == '|')
			buffer_puts(out, "\\x5c");
		else if (*at == '|')
			buffer_puts(out, "\\|");
		else
			buffer_putc(out, *at);
	}
}

void escape_word_for_shell(struct buffer *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyz0123456789"
				    "ABCDEFGHIJKLMNOPQRSTUVWXYZ+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		buffer_puts(out, word);
		return;
	}
	buffer_putc(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_puts(out, "'\\'");
		buffer_putc(out, *word);
	}
	buffer_putc(out, '\'');
}

void escape_path_for_shell(struct buffer *out, const char *path)
{
	// It must not pass for an option.
	if (*path == '-')
		buffer_puts(out, "./");
	escape_word_for_shell(out, path);
}
