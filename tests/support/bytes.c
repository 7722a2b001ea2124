#include "tests/support/bytes.h"

void bytes_clear(struct bytes *out)
{
	buffer_clear(&out->buf);
}

void bytes_patch(struct bytes *out, size_t offset, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		out->buf.at[offset + (out->big_endian ? size - 1 - i : i)] =
			(char)value;
}

void bytes_uint(struct bytes *out, size_t size, uint64_t value)
{
	buffer_repeat(&out->buf, 0, size);
	bytes_patch(out, out->buf.len - size, size, value);
}

void bytes_text(struct bytes *out, size_t size, const char *text)
{
	buffer_puts(&out->buf, text);
	buffer_repeat(&out->buf, 0, size - strlen(text));
}
