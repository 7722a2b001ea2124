// Builds binary inputs in code, in either byte order.
#pragma once

#include "base/buffer.h"

struct bytes {
	struct buffer buf;
	bool big_endian;
};

void bytes_clear(struct bytes *out);
// An integer of `size` bytes, appended or written over what is there.
void bytes_uint(struct bytes *out, size_t size, uint64_t value);
void bytes_patch(struct bytes *out, size_t offset, size_t size, uint64_t value);
// Text, padded with zeros to `size` bytes.
void bytes_text(struct bytes *out, size_t size, const char *text);
