// Growing text or bytes. All zeros is an empty buffer.
#pragma once

#include <stdarg.h>

#include "base/span.h"

struct buffer {
	char *at;
	size_t len, cap;
};

void buffer_clear(struct buffer *buf);

// Room for `more` bytes and a NUL at the end; the caller then adds to len.
NEVER_NULL char *buffer_room(struct buffer *buf, size_t more);

// Adds `len` bytes, for the caller to fill in. There is room for a NUL after
// them.
static inline char *buffer_extend(struct buffer *buf, size_t len)
{
	char *first = buf->cap - buf->len > len ? buf->at + buf->len
						: buffer_room(buf, len);

	buf->len += len;
	return first;
}

static inline void buffer_append(struct buffer *buf, const void *data,
				 size_t len)
{
	if (len)
		memcpy(buffer_extend(buf, len), data, len);
}

static inline void buffer_putc(struct buffer *buf, char c)
{
	buffer_append(buf, &c, 1);
}

static inline void buffer_puts(struct buffer *buf, const char *text)
{
	buffer_append(buf, text, strlen(text));
}

static inline void buffer_put_span(struct buffer *buf, struct span text)
{
	buffer_append(buf, text.at, text.len);
}

void buffer_repeat(struct buffer *buf, char c, size_t count);
void buffer_put_u64(struct buffer *buf, uint64_t value);
// With a decimal point before the last `places` digits: 5 and 2 give 0.05.
// Blanks before it fill `width` columns.
void buffer_put_fixed(struct buffer *buf, uint64_t digits, size_t places,
		      size_t width);
// Two lower-case digits for each byte, as build ids are written.
void buffer_put_hex_bytes(struct buffer *buf, const void *data, size_t len);
void buffer_printf(struct buffer *buf, const char *format, ...) PRINTF(2, 3);

// The contents with a NUL after them, good until the buffer next changes.
NEVER_NULL char *buffer_text(struct buffer *buf);
// The same, for the caller to free; the buffer is left empty.
NEVER_NULL char *buffer_take(struct buffer *buf);

static inline struct span buffer_span(const struct buffer *buf)
{
	return (struct span){ buf->at ? buf->at : "", buf->len };
}
