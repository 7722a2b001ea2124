#include "base/utf8.h"

#include <unistr.h>
#include <uniwidth.h>

size_t utf8_decode(const uint8_t *text, uint32_t *code_out)
{
	const int len = u8_strmbtouc(code_out, text);

	// XML cannot hold U+FFFE and U+FFFF.
	return len > 0 && (*code_out | 1) != 0xffff ? (size_t)len : 0;
}

// Removes the first character of a text that has one, and returns its width.
static size_t take_character(struct span *text)
{
	ucs4_t code = 0;
	const int len = u8_mbtouc(&code, (const uint8_t *)text->at, text->len);

	*text = span_after(*text, (size_t)len);
	return code < 0x80 ? 1 : (size_t)abs(uc_width(code, "UTF-8"));
}

size_t text_width(struct span text)
{
	size_t width = 0;

	while (width < text.len && !(text.at[width] & 0x80))
		width++;
	for (text = span_after(text, width); text.len;)
		width += take_character(&text);
	return width;
}

struct span text_head(struct span text, size_t width)
{
	size_t len = 0, used = 0;

	for (struct span rest = text;
	     rest.len && (used += take_character(&rest)) <= width;)
		len = text.len - rest.len;
	return span_first(text, len);
}

struct span text_tail(struct span text, size_t width)
{
	for (size_t left = text_width(text); left > width;)
		left -= take_character(&text);
	// An accent goes with the letter that was cut off.
	return span_after(text, text_head(text, 0).len);
}
