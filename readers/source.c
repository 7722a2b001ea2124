#include "readers/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <unistr.h>

#include "base/buffer.h"
#include "base/decompress.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/table.h"
#include "base/utf8.h"

enum {
	// Enough to tell most formats by.
	FIRST_BYTES = 8 * 1024,
	CHUNK_BYTES = 256 * 1024,
	DIGEST_BYTES = 2 << 20
};

// Bytes that have arrived and are not yet consumed.
struct window {
	struct buffer bytes;
	size_t start;
	bool ended;
};

// Bytes pass from the file through a decompressor and a decoder of UTF-16,
// where those are in use. `ahead` is always the output of the last stage.
struct source {
	char *name;
	int fd;
	struct stat status;
	bool is_regular;
	const struct progress *progress;
	uint64_t file_bytes;
	_Atomic uint64_t bytes_read;

	struct decompressor *decompressor;
	struct window compressed;
	bool is_utf16, is_big_endian;
	struct window encoded;

	struct window ahead;
	uint64_t offset, produced;
	// A copy of the first bytes, unless `ahead` is keeping them all.
	struct buffer digested;
	bool forgoes_digest;
	bool is_kept_whole;
	uint64_t line_number, lines_with_content;
	bool line_ended, was_cut;
	struct error *failure;
};

static struct span window_span(const struct window *w)
{
	return span_after(buffer_span(&w->bytes), w->start);
}

// Room for more bytes after what the window holds.
static char *window_room(struct window *w, size_t more)
{
	if (w->start) {
		w->bytes.len -= w->start;
		memmove(w->bytes.at, w->bytes.at + w->start, w->bytes.len);
		w->start = 0;
	}
	return buffer_room(&w->bytes, more);
}

static void fail(struct source *src, struct window *w, struct error *err)
{
	if (src->failure)
		error_free(err);
	else
		src->failure = err;
	w->ended = true;
}

static void fill_from_file(struct source *src, struct window *w)
{
	const size_t want = src->file_bytes ? CHUNK_BYTES : FIRST_BYTES;
	const ssize_t got =
		src->fd < 0 ? 0 : read(src->fd, window_room(w, want), want);

	if (got < 0 && errno != EINTR)
		fail(src, w, error_errno("cannot read"));
	if (got == 0)
		w->ended = true;
	if (got <= 0)
		return;
	w->bytes.len += (size_t)got;
	src->file_bytes += (uint64_t)got;
	src->bytes_read += (uint64_t)got;
	if (src->progress)
		src->progress->report(
			src->progress->context, src->name, src->file_bytes,
			src->is_regular ? (uint64_t)src->status.st_size : 0);
}

static void fill_from_compressed(struct source *src, struct window *w)
{
	struct window *in = &src->compressed;
	const struct span input = window_span(in);
	struct span rest = input;

	window_room(w, CHUNK_BYTES);

	const size_t had = w->bytes.len;
	struct error *err =
		decompress(src->decompressor, &rest, CHUNK_BYTES, &w->bytes);

	in->start += input.len - rest.len;
	if (err) {
		fail(src, w, err);
	} else if (rest.len < input.len || w->bytes.len > had) {
		return;
	} else if (in->ended) {
		src->was_cut = decompressor_is_midway(src->decompressor);
		w->ended = true;
	} else {
		fill_from_file(src, in);
	}
}

static void fill_bytes(struct source *src, struct window *w)
{
	if (src->decompressor)
		fill_from_compressed(src, w);
	else
		fill_from_file(src, w);
}

// As u16_mbtoucr. iconv would load a library, which the static build cannot.
static int utf16_character(const struct source *src, struct span bytes,
			   ucs4_t *character_out)
{
	const uint8_t *at = (const uint8_t *)bytes.at;
	const size_t count = MIN(bytes.len / 2, 2U);
	uint16_t units[2];

	for (size_t i = 0; i < count; i++, at += 2)
		units[i] = (uint16_t)(at[!src->is_big_endian] << 8 |
				      at[src->is_big_endian]);
	return count ? u16_mbtoucr(character_out, units, count) : 0;
}

static void fill_from_utf16(struct source *src, struct window *w)
{
	enum {
		LONGEST_CHARACTER = 4
	};
	struct window *in = &src->encoded;

	while (window_span(in).len < LONGEST_CHARACTER && !in->ended)
		fill_bytes(src, in);

	struct span rest = span_first(window_span(in), CHUNK_BYTES);
	const size_t had = rest.len;
	// No two bytes give more than three.
	uint8_t *to = (uint8_t *)window_room(w, 2 * had);
	int units = 0;

	for (ucs4_t character;
	     (units = utf16_character(src, rest, &character)) > 0;) {
		const size_t len =
			(size_t)u8_uctomb(to, character, LONGEST_CHARACTER);

		to += len;
		w->bytes.len += len;
		rest = span_after(rest, 2 * (size_t)units);
	}
	in->start += had - rest.len;
	if (units == -1) {
		fail(src, w,
		     error_new("it begins as UTF-16 text, but is not valid "
			       "UTF-16 throughout"));
	} else if (rest.len == had && in->ended) {
		src->was_cut |= had > 0;
		w->ended = true;
	}
}

static void note_produced(struct source *src, struct span fresh)
{
	src->produced += fresh.len;
	if (src->is_kept_whole)
		return;
	if (src->forgoes_digest)
		return;
	fresh = span_first(fresh, DIGEST_BYTES - src->digested.len);
	buffer_put_span(&src->digested, fresh);
}

struct span source_peek(struct source *src, size_t want)
{
	struct window *w = &src->ahead;

	while (w->bytes.len - w->start < want && !w->ended) {
		const size_t had = w->bytes.len - w->start;

		if (src->is_utf16)
			fill_from_utf16(src, w);
		else
			fill_bytes(src, w);
		note_produced(src, span_after(window_span(w), had));
	}
	return window_span(w);
}

// Makes what is ahead the input of a new last stage.
static void add_stage(struct source *src, struct window *input_out)
{
	*input_out = src->ahead;
	src->ahead = (struct window){ 0 };
	src->offset = src->produced = src->digested.len = 0;
}

static struct source *start(struct source *src)
{
	struct decompressor *decompressor =
		decompressor_new(source_peek(src, DECOMPRESS_MAGIC_BYTES));

	if (decompressor)
		add_stage(src, &src->compressed);
	src->decompressor = decompressor;
	return src;
}

struct error *source_open(const char *path, const struct progress *progress,
			  struct source **source_out)
{
	const bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	const int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				: open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno("%s", name);

	struct source *src = xcalloc(1, sizeof(*src));

	src->name = xstrdup(name);
	src->fd = fd;
	src->progress = progress;
	src->is_regular = !fstat(fd, &src->status) &&
			  S_ISREG(src->status.st_mode) &&
			  lseek(fd, 0, SEEK_CUR) == 0;
	// With room for the next chunks, the writer goes on while this one is
	// parsed. It is only advice, so it may fail.
	if (S_ISFIFO(src->status.st_mode))
		fcntl(fd, F_SETPIPE_SZ, 4 * CHUNK_BYTES);
	*source_out = start(src);
	return NULL;
}

struct source *source_from_memory(const char *name, struct span bytes)
{
	struct source *src = xcalloc(1, sizeof(*src));

	src->name = xstrdup(name);
	src->fd = -1;
	buffer_put_span(&src->ahead.bytes, bytes);
	note_produced(src, bytes);
	return start(src);
}

static void end_decompression(struct source *src)
{
	decompressor_free(TAKE(src->decompressor));
	buffer_clear(&src->compressed.bytes);
}

void source_free(struct source *src)
{
	if (!src)
		return;
	end_decompression(src);
	buffer_clear(&src->encoded.bytes);
	buffer_clear(&src->ahead.bytes);
	buffer_clear(&src->digested);
	error_free(src->failure);
	file_close(&src->fd);
	free(src->name);
	free(src);
}

const char *source_name(const struct source *src)
{
	return src->name;
}

const struct stat *source_status(const struct source *src)
{
	return src->is_regular ? &src->status : NULL;
}

uint64_t source_offset(const struct source *src)
{
	return src->offset;
}

bool source_skip(struct source *src, uint64_t len)
{
	while (len) {
		const size_t step = (size_t)MIN(len, source_peek(src, 1).len);

		if (!step)
			return false;
		src->ahead.start += step;
		src->offset += step;
		len -= step;
	}
	return true;
}

struct error *source_whole(struct source *src, struct span *bytes_out)
{
	// One block of the right size is reused by the allocator from file to
	// file, where a growing one costs fresh pages each time.
	if (src->is_regular &&
	    (uint64_t)src->status.st_size <= LIMIT_WHOLE_FILE_BYTES)
		window_room(&src->ahead,
			    (size_t)src->status.st_size + CHUNK_BYTES);
	src->is_kept_whole = true;
	*bytes_out = source_peek(src, LIMIT_WHOLE_FILE_BYTES + 1);
	if (bytes_out->len > LIMIT_WHOLE_FILE_BYTES)
		return limit_error(LIMIT_WHOLE_FILE);
	return source_finish(src);
}

static struct error *spool(struct source *src)
{
	const char *folder = path_for_temporaries();
	AUTO_FREE char *path = xasprintf("%s/profkit-XXXXXX", folder);
	SCOPED(file_close) int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0 || unlink(path))
		return error_errno("cannot make a temporary copy in %s",
				   folder);
	for (struct span bytes; (bytes = source_peek(src, 1)).len;) {
		const ssize_t written = write(fd, bytes.at, bytes.len);

		if (written < 0)
			return error_errno("cannot make a temporary copy in %s",
					   folder);
		source_skip(src, (uint64_t)written);
	}
	end_decompression(src);
	file_close(&src->fd);
	src->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (src->fd < 0)
		return error_errno("cannot keep the temporary copy");
	return source_finish(src);
}

struct error *source_make_seekable(struct source *src, uint64_t *size_out)
{
	if (src->decompressor || (src->fd >= 0 && !src->is_regular)) {
		TRY(spool(src));
		*size_out = src->offset;
		source_seek(src, 0);
	} else {
		*size_out = src->fd < 0 ? src->produced
					: (uint64_t)src->status.st_size;
	}
	return NULL;
}

const _Atomic uint64_t *source_bytes_read(const struct source *src)
{
	return &src->bytes_read;
}

void source_seek(struct source *src, uint64_t file_off)
{
	src->offset = file_off;
	if (src->fd < 0) {
		src->ahead.start = (size_t)MIN(file_off, src->ahead.bytes.len);
		return;
	}
	src->ahead.start = src->ahead.bytes.len = 0;
	src->ahead.ended = file_off > INT64_MAX ||
			   lseek(src->fd, (off_t)file_off, SEEK_SET) < 0;
	src->file_bytes = file_off;
}

void source_decode_text(struct source *src)
{
	const struct span head = source_peek(src, 3);

	if (span_starts(head, BYTE_ORDER_MARK))
		source_skip(src, 3);
	if (!span_starts(head, "\xff\xfe") && !span_starts(head, "\xfe\xff"))
		return;
	src->is_big_endian = span_starts(head, "\xfe");
	source_skip(src, 2);
	add_stage(src, &src->encoded);
	src->is_utf16 = true;
}

// The length of the text before its first CR or LF. It goes a block at a time,
// so that a file with only one of the two is not searched to its end each line.
static size_t line_length(struct span text, size_t from)
{
	enum {
		BLOCK_BYTES = 2048
	};

	for (; from < text.len; from += BLOCK_BYTES) {
		struct span block =
			span_first(span_after(text, from), BLOCK_BYTES);
		const size_t block_len = block.len;

		block = span_cut(&block, '\n');
		block = span_cut(&block, '\r');
		if (block.len < block_len)
			return from + block.len;
	}
	return text.len;
}

bool source_line(struct source *src, struct span *line_out)
{
	struct span ahead = source_peek(src, 1);
	size_t len = line_length(ahead, 0);

	// One byte more than the line end tells CR from CRLF.
	while (len + 1 >= ahead.len && !src->ahead.ended &&
	       len <= LIMIT_LINE_BYTES) {
		if (len < ahead.len && ahead.at[len] == '\n')
			break;
		ahead = source_peek(src, ahead.len + 1);
		len = line_length(ahead, len);
	}
	if (len > LIMIT_LINE_BYTES)
		fail(src, &src->ahead,
		     error_prefix(limit_error(LIMIT_LINE), "line %" PRIu64,
				  src->line_number + 1));
	if (!ahead.len || src->failure)
		return false;
	src->line_number++;
	src->lines_with_content += len && *ahead.at != '#';
	src->line_ended = len < ahead.len;
	source_skip(src, len + src->line_ended +
				 span_starts(span_after(ahead, len), "\r\n"));
	*line_out = span_first(ahead, len);
	// Files that were joined each bring their own.
	span_skip(line_out, BYTE_ORDER_MARK);
	return true;
}

uint64_t source_line_number(const struct source *src)
{
	return src->line_number;
}

uint64_t source_lines_with_content(const struct source *src)
{
	return src->lines_with_content;
}

bool source_line_was_ended(const struct source *src)
{
	return src->line_ended;
}

bool source_has_trailer(const struct source *src)
{
	return src->decompressor && decompressor_saw_trailer(src->decompressor);
}

bool source_was_cut(const struct source *src)
{
	return src->was_cut;
}

void source_forgo_digest(struct source *src)
{
	src->forgoes_digest = true;
	buffer_clear(&src->digested);
}

void source_drop_whole(struct source *src)
{
	source_skip(src, window_span(&src->ahead).len);
	source_forgo_digest(src);
	buffer_clear(&src->ahead.bytes);
	src->ahead.start = 0;
}

uint64_t source_digest(const struct source *src)
{
	const struct buffer *bytes =
		src->is_kept_whole ? &src->ahead.bytes : &src->digested;

	return hash_bytes(bytes->at, MIN(bytes->len, (size_t)DIGEST_BYTES),
			  src->offset);
}

struct error *source_finish(struct source *src)
{
	return TAKE(src->failure);
}
