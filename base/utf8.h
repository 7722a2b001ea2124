// The characters of a text: which are safe to show, and how wide they are.
#pragma once

#include "base/span.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// The length of the UTF-8 character that starts a NUL-ended text, or 0 if none
// does.
size_t utf8_decode(const uint8_t *text, uint32_t *code_out);

// Whether a byte lies inside a character, so that a text cannot be cut there.
static inline bool utf8_continues(char byte)
{
	return (byte & 0xc0) == 0x80;
}

// C0 and C1, the separators of lines, and the marks that reorder text.
static inline bool utf8_is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

// The columns that a text takes up on a terminal: two for a wide letter, and
// none for a combining accent.
size_t text_width(struct span text);
// The longest start, and the longest end, that fit in so many columns.
struct span text_head(struct span text, size_t width);
struct span text_tail(struct span text, size_t width);
