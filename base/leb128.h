// Integers of variable length, as DWARF has them. Bits past the 64th are
// dropped.
#pragma once

#include "base/cursor.h"

static inline uint64_t cursor_leb128(struct cursor *in, bool is_signed)
{
	uint64_t value = 0;
	unsigned shift = 0;
	uint8_t byte = 0;

	do {
		byte = cursor_u8(in);
		if (shift < 64) {
			value |= (uint64_t)(byte & 0x7f) << shift;
			shift += 7;
		}
	} while (byte & 0x80);
	if (is_signed && shift < 64 && byte & 0x40)
		value |= UINT64_MAX << shift;
	return value;
}

static inline uint64_t cursor_uleb128(struct cursor *in)
{
	return cursor_leb128(in, false);
}

// In two's complement, so that adding it to an address cannot overflow.
static inline uint64_t cursor_sleb128(struct cursor *in)
{
	return cursor_leb128(in, true);
}
