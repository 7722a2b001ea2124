// Which bytes of a name are characters that are safe to show.
#pragma once

#include "base/base.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// The length of the UTF-8 character that starts a NUL-ended text, or 0 if none
// does.
size_t utf8_decode(const uint8_t *text, uint32_t *code_out);

// C0 and C1, the separators of lines, and the marks that reorder text.
static inline bool utf8_is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}
