// Takes gzip, zstd or xz off bytes that arrive a piece at a time. Several
// compressed streams of one kind may follow each other, as `cat` joins them.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct decompressor;

enum {
	DECOMPRESS_MAGIC_BYTES = 6
};

// For data that begins so; null if it is not compressed.
struct decompressor *decompressor_new(struct span head);
void decompressor_free(struct decompressor *dec);
DEFINE_AUTO(struct decompressor, decompressor_free)

// Takes bytes from the front of *in, and appends up to `room` bytes to `out`.
// If it does neither, it needs more input. Fails where the data is damaged, or
// expands past a limit; what came before that is still appended.
MUST_CHECK struct error *decompress(struct decompressor *dec, struct span *in,
				    size_t room, struct buffer *out);
// Whether the input so far stops in the middle of a stream.
bool decompressor_is_midway(const struct decompressor *dec);
// Whether whole gzip data was followed by something else, which was passed
// over.
bool decompressor_saw_trailer(const struct decompressor *dec);
