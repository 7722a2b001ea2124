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

void buffer_put_u64(struct buffer *buf, uint64_t value)
{
	char digits[20];
	size_t first = sizeof(digits);

	do
		digits[--first] = (char)('0' + value % 10);
	while (value /= 10);
	buffer_append(buf, digits + first, sizeof(digits) - first);
}

// Tables hold millions of numbers, and printf would be most of their cost.
void buffer_put_fixed(struct buffer *buf, uint64_t digits, size_t places,
		      size_t width)
{
	size_t len = 1;

	for (uint64_t rest = digits; rest > 9; rest /= 10)
		len++;
	len = MAX(len, places + 1) + (places > 0);

	char *first = buffer_extend(buf, MAX(len, width));

	for (; width > len; width--)
		*first++ = ' ';
	for (char *at = first + len; at > first; digits /= 10) {
		*--at = (char)('0' + digits % 10);
		if (!--places)
			*--at = '.';
	}
}

void buffer_put_hex_bytes(struct buffer *buf, const void *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		buffer_printf(buf, "%02x", ((const uint8_t *)data)[i]);
}

void buffer_printf(struct buffer *buf, const char *format, ...)
{
	char *room = buffer_room(buf, 64);
	const size_t size = buf->cap - buf->len;
	va_list args, again;

	va_start(args, format);
	va_copy(again, args);
	const int len = vsnprintf(room, size, format, args);
	if (len > 0 && (size_t)len >= size)
		vsnprintf(buffer_room(buf, (size_t)len), (size_t)len + 1,
			  format, again);
	va_end(again);
	va_end(args);
	buf->len += (size_t)MAX(len, 0);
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
