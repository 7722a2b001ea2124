#include "base/buffer.h"

#include <stdio.h>

#include "base/vec.h"

void buffer_clear(struct buffer *buf)
{
	vec_clear(buf);
}

char *buffer_room(struct buffer *buf, size_t more)
{
	buf->at = vec_grow_(buf->at, &buf->cap, buf->len + more + 1, 1);
	return buf->at + buf->len;
}

void buffer_repeat(struct buffer *buf, char c, size_t count)
{
	memset(buffer_extend(buf, count), c, count);
}

static inline size_t count_digits(uint64_t value)
{
	static const uint64_t least[] = { 0,
					  10,
					  100,
					  1000,
					  10000,
					  100000,
					  1000000,
					  10000000,
					  100000000,
					  1000000000,
					  10000000000,
					  100000000000,
					  1000000000000,
					  10000000000000,
					  100000000000000,
					  1000000000000000,
					  10000000000000000,
					  100000000000000000,
					  1000000000000000000,
					  10000000000000000000U };
	// A bit is worth 1233/4096 of a digit.
	const size_t fewest =
		(size_t)(64 - __builtin_clzll(value | 1)) * 1233 / 4096;

	return fewest + (value >= least[fewest]);
}

// Writes the last `count` digits, and returns the value without them.
static inline uint64_t put_digits(char *first, size_t count, uint64_t value)
{
	static const char pairs[] =
		"00010203040506070809101112131415161718192021222324"
		"25262728293031323334353637383940414243444546474849"
		"50515253545556575859606162636465666768697071727374"
		"75767778798081828384858687888990919293949596979899";

	// Two at a time, since each division waits for the one before.
	for (; count > 1; count -= 2, value /= 100)
		memcpy(first + count - 2, pairs + value % 100 * 2, 2);
	if (!count)
		return value;
	*first = (char)('0' + value % 10);
	return value / 10;
}

// Tables hold millions of numbers, and printf would be most of their cost.
void buffer_put_u64(struct buffer *buf, uint64_t value)
{
	const size_t len = count_digits(value);

	put_digits(buffer_extend(buf, len), len, value);
}

void buffer_put_fixed(struct buffer *buf, uint64_t digits, size_t places)
{
	const size_t whole = MAX(count_digits(digits), places + 1) - places;
	char *first = buffer_extend(buf, whole + (places ? 1 + places : 0));

	first[whole] = '.';
	put_digits(first, whole, put_digits(first + whole + 1, places, digits));
}

void buffer_put_hex_bytes(struct buffer *buf, const void *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		buffer_printf(buf, "%02x", ((const uint8_t *)data)[i]);
}

void buffer_vprintf(struct buffer *buf, const char *format, va_list args)
{
	char *room = buffer_room(buf, 64);
	const size_t size = buf->cap - buf->len;
	va_list again;

	va_copy(again, args);
	const int len = vsnprintf(room, size, format, args);

	if (len > 0 && (size_t)len >= size)
		vsnprintf(buffer_room(buf, (size_t)len), (size_t)len + 1,
			  format, again);
	va_end(again);
	buf->len += (size_t)MAX(len, 0);
}

void buffer_printf(struct buffer *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vprintf(buf, format, args);
	va_end(args);
}

char *buffer_text(struct buffer *buf)
{
	*buffer_room(buf, 0) = '\0';
	return buf->at;
}

char *buffer_take(struct buffer *buf)
{
	char *text = buffer_text(buf);

	*buf = (struct buffer){ 0 };
	return text;
}
