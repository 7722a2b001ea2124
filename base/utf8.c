#include "base/utf8.h"

size_t utf8_decode(const uint8_t *text, uint32_t *code_out)
{
	static const uint32_t least[] = {
		[2] = 0x80, [3] = 0x800, [4] = 0x10000
	};
	const size_t len = (size_t)__builtin_clz(~((uint32_t)*text << 24));
	uint32_t code = *text & (0x7fU >> len);

	*code_out = code;
	if (len < 2 || len > 4)
		return !len;
	for (size_t i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	*code_out = code;
	if (code < least[len] || code > 0x10ffff ||
	    (code >= 0xd800 && code < 0xe000) || (code | 1) == 0xffff)
		return 0;
	return len;
}
