// An input as a stream of bytes or lines, with gzip, zstd or xz taken off.
//
// A failure to read is remembered and looks like the end of the input; whoever
// opened the source asks for it with source_finish.
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/span.h"

struct source;

struct progress {
	// Told of each of `count` inputs as its turn comes, from index 0.
	void (*begin)(void *context, const char *path, size_t index,
		      size_t count);
	// Told now and then how far it is; `size` is 0 where that is unknown.
	void (*report)(void *context, const char *name, uint64_t done,
		       uint64_t size);
	void *context;
};

// The path "-" is standard input. `progress` may be null, and is borrowed.
MUST_CHECK struct error *source_open(const char *path,
				     const struct progress *progress,
				     struct source **source_out);
// A source over a copy of the bytes.
struct source *source_from_memory(const char *name, struct span bytes);
void source_free(struct source *src);
DEFINE_AUTO(struct source, source_free)

// The path, or "standard input".
const char *source_name(const struct source *src);
// The file's status, or null unless it is a regular file.
const struct stat *source_status(const struct source *src);
// The offset of the next byte, after decompression.
uint64_t source_offset(const struct source *src);

// The bytes ahead, without consuming them: at least `want`, unless the input
// ends first. They are good until the next call that peeks, skips or seeks.
struct span source_peek(struct source *src, size_t want);
static inline bool source_starts(struct source *src, const char *text)
{
	return span_starts(source_peek(src, strlen(text)), text);
}
// Consumes `len` bytes; false if the input ends first. Skipping bytes that were
// just peeked leaves them readable.
bool source_skip(struct source *src, uint64_t len);
// A count that grows as the file is read, before any decompression.
const _Atomic uint64_t *source_bytes_read(const struct source *src);
// All the bytes ahead, unconsumed. Fails past LIMIT_WHOLE_FILE_BYTES.
MUST_CHECK struct error *source_whole(struct source *src,
				      struct span *bytes_out);
// Consumes those bytes and frees their memory. The source then has no digest.
void source_drop_whole(struct source *src);

// Readies the source for source_seek, before anything is consumed, and gives
// its size. A pipe or a compressed file is copied to a temporary file.
MUST_CHECK struct error *source_make_seekable(struct source *src,
					      uint64_t *size_out);
void source_seek(struct source *src, uint64_t file_off);

// Takes off a byte-order mark, before anything is consumed. After that of
// UTF-16, the rest arrives as UTF-8.
void source_decode_text(struct source *src);
// Consumes a line, which may end in LF, CRLF or CR, and gives it without that.
// False at the end, or past LIMIT_LINE_BYTES.
bool source_line(struct source *src, struct span *line_out);
// The number of the line just given, from 1, and whether it had a line end.
uint64_t source_line_number(const struct source *src);
bool source_line_was_ended(const struct source *src);
// How many of the lines so far were neither empty nor a `#` comment.
uint64_t source_lines_with_content(const struct source *src);

// Whether compressed or encoded data stopped in the middle.
bool source_was_cut(const struct source *src);
// Whether something else followed its compressed data.
bool source_has_trailer(const struct source *src);
// A hash of the input's length and its first megabytes, once it is read.
uint64_t source_digest(const struct source *src);
// Saves the memory for that, where many sources are open at once.
void source_forgo_digest(struct source *src);
// The first failure to read, if there was one.
MUST_CHECK struct error *source_finish(struct source *src);
