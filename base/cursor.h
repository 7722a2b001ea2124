// A bounds-checked reader of binary input that knows its place in the file.
//
// After an overrun a cursor yields zeros and stays where it failed, so a group
// of fields can be read and then checked once.
#pragma once

#include "base/error.h"
#include "base/span.h"

struct cursor {
	const uint8_t *at, *end;
	// The file offset of `end`.
	uint64_t end_off;
	bool big_endian, failed;
};

static inline struct cursor cursor_over(struct span bytes, uint64_t file_off,
					bool big_endian)
{
	const uint8_t *at = (const uint8_t *)(bytes.at ?: "");

	return (struct cursor){ at, at + bytes.len, file_off + bytes.len,
				big_endian, false };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

static inline uint64_t cursor_offset(const struct cursor *in)
{
	return in->end_off - cursor_left(in);
}

static inline bool cursor_failed(const struct cursor *in)
{
	return in->failed;
}

// The next `len` bytes, or none if they are not all there.
static inline struct span cursor_bytes(struct cursor *in, uint64_t len)
{
	const char *at = (const char *)in->at;

	if (len > cursor_left(in)) {
		in->end_off = cursor_offset(in);
		in->end = in->at;
		in->failed = true;
		return (struct span){ at, 0 };
	}
	in->at += len;
	return (struct span){ at, (size_t)len };
}

static inline void cursor_skip(struct cursor *in, uint64_t len)
{
	cursor_bytes(in, len);
}

// The next `len` bytes as a cursor of their own, failed if `in` fails.
static inline struct cursor cursor_sub(struct cursor *in, uint64_t len)
{
	const uint64_t file_off = cursor_offset(in);
	struct cursor sub =
		cursor_over(cursor_bytes(in, len), file_off, in->big_endian);

	sub.failed = in->failed;
	return sub;
}

// An unsigned integer of 1 to 8 bytes.
static inline uint64_t cursor_uint(struct cursor *in, size_t size)
{
	const struct span bytes = cursor_bytes(in, size);
	uint64_t value = 0;

	if (!bytes.len)
		return 0;
	memcpy(&value, bytes.at, size);
	if (in->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		value = __builtin_bswap64(value);
	return in->big_endian ? value >> (64 - 8 * size) : value;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
	return (uint8_t)cursor_uint(in, 1);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
	return (uint16_t)cursor_uint(in, 2);
}

static inline uint32_t cursor_u32(struct cursor *in)
{
	return (uint32_t)cursor_uint(in, 4);
}

static inline uint64_t cursor_u64(struct cursor *in)
{
	return cursor_uint(in, 8);
}

// A target's pointer, of 4 or 8 bytes.
static inline uint64_t cursor_word(struct cursor *in, size_t word_size)
{
	return word_size == 8 ? cursor_u64(in) : cursor_u32(in);
}

// A field of `len` bytes that holds text, up to its first NUL.
static inline struct span cursor_text(struct cursor *in, uint64_t len)
{
	struct span field = cursor_bytes(in, len);

	return span_cut(&field, '\0');
}

// "at byte N: the data ends inside WHAT". Whoever opened the file adds its
// name.
NEVER_NULL struct error *cursor_error(const struct cursor *in,
				      const char *what);
// "at byte N: MESSAGE".
NEVER_NULL struct error *error_at(const struct cursor *in, const char *format,
				  ...) PRINTF(2, 3);
