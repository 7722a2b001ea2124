#include "readers/perf/stream.h"

#include <inttypes.h>

#include "base/limits.h"

enum {
	UNPACK_BYTES = 128 * 1024
};

void stream_init(struct record_stream *stream, struct source *src,
		 uint64_t end_off, bool big_endian)
{
	const struct cursor nothing =
		cursor_over(span_of(""), source_offset(src), big_endian);

	*stream = (struct record_stream){ .src = src,
					  .end_off = end_off,
					  .ahead = nothing,
					  .inner = nothing };
}

void stream_clear(struct record_stream *stream)
{
	ZSTD_freeDStream(TAKE(stream->zstd));
	buffer_clear(&stream->unpacked);
	error_free(TAKE(stream->refusal));
}

static bool cut_at(struct record_stream *stream, uint64_t file_off)
{
	stream->is_cut = true;
	stream->cut_off = file_off;
	return false;
}

// Takes a record if all of it is there. Returns the size that it claims, or
// that of a header if not even that is there.
SPECIALIZED size_t take(struct cursor *in, struct record *record_out,
			bool *taken_out)
{
	struct cursor rest = *in;

	*taken_out = false;
	if (cursor_left(&rest) < RECORD_HEADER_BYTES)
		return RECORD_HEADER_BYTES;
	record_out->type = cursor_u32(&rest);
	record_out->misc = cursor_u16(&rest);

	size_t size = cursor_u16(&rest);

	if (record_is_simpleperf(record_out->type))
		size |= (size_t)record_out->misc << 16;
	if (size < RECORD_HEADER_BYTES || size > cursor_left(in))
		return size;
	record_out->body = cursor_sub(&rest, size - RECORD_HEADER_BYTES);
	in->at = rest.at;
	*taken_out = true;
	return size;
}

// Passes over `skip` bytes and looks ahead at `want`; false if they are not
// all there.
static bool advance(struct record_stream *stream, uint64_t skip, size_t want)
{
	const uint64_t off =
		add_saturating(cursor_offset(&stream->ahead), skip);

	if (off > stream->end_off ||
	    !source_skip(stream->src, off - source_offset(stream->src)))
		return false;

	struct span bytes = source_peek(stream->src, want);

	bytes.len = (size_t)MIN(bytes.len, stream->end_off - off);
	stream->ahead = cursor_over(bytes, off, stream->ahead.big_endian);
	return bytes.len >= want;
}

// Two kinds of record are followed by bytes that their size leaves out. Old
// simpleperf counts the tracing data in the size.
static uint64_t trailing_bytes(struct record record)
{
	if (record.type == RECORD_AUXTRACE)
		return cursor_u64(&record.body);
	if (record.type == RECORD_TRACING_DATA &&
	    cursor_left(&record.body) <= sizeof(uint64_t))
		return cursor_u32(&record.body);
	return 0;
}

struct error *stream_joined_error(uint64_t file_off)
{
	return error_new("at byte %" PRIu64 ": another perf.data begins here; "
			 "such files cannot be joined end to end, so name each "
			 "of them",
			 file_off);
}

// Whether what was taken for a record's type begins a file's magic number, in
// either byte order.
static bool is_magic(const struct record *record)
{
	return record->type == 0x46524550 || record->type == 0x32454c49;
}

static bool next_outer(struct record_stream *stream, struct record *record_out)
{
	for (;;) {
		const uint64_t off = cursor_offset(&stream->ahead);
		bool taken = false;
		const size_t size = take(&stream->ahead, record_out, &taken);

		if ((taken || size > RECORD_HEADER_BYTES) &&
		    is_magic(record_out)) {
			stream->refusal = stream_joined_error(off);
			return false;
		}
		if (taken) {
			const uint64_t skip = trailing_bytes(*record_out);

			if (!skip)
				return true;
			if (!advance(stream, skip, 0))
				return cut_at(stream, off);
		} else if (size < RECORD_HEADER_BYTES ||
			   size > LIMIT_WHOLE_FILE_BYTES) {
			return cut_at(stream, off);
		} else if (!advance(stream, 0, size)) {
			const bool is_whole =
				!cursor_left(&stream->ahead) &&
				!cursor_left(&stream->inner) &&
				(stream->end_off == STREAM_NO_END ||
				 stream->end_off == off);

			return is_whole ? false : cut_at(stream, off);
		}
	}
}

static void start_unpacking(struct record_stream *stream, struct record *record)
{
	struct cursor *in = &record->body;
	// The newer type has a length, so that it can be padded.
	const struct span bytes = cursor_bytes(
		in, record->type == RECORD_COMPRESSED2 ? cursor_u64(in)
						       : cursor_left(in));

	if (!stream->zstd)
		stream->zstd = xcheck(ZSTD_createDStream());
	stream->packed = (ZSTD_inBuffer){ bytes.at, bytes.len, 0 };
	stream->zstd_has_more = true;
}

// Adds to the bytes of `inner`; false if the compressed data is damaged.
static bool unpack(struct record_stream *stream)
{
	struct buffer *buf = &stream->unpacked;

	buf->len = cursor_left(&stream->inner);
	if (buf->len)
		memmove(buf->at, stream->inner.at, buf->len);

	ZSTD_outBuffer out = { buffer_room(buf, UNPACK_BYTES), UNPACK_BYTES,
			       0 };
	const size_t result =
		ZSTD_decompressStream(stream->zstd, &out, &stream->packed);

	buf->len += out.pos;
	stream->inner =
		cursor_over(buffer_span(buf), 0, stream->ahead.big_endian);
	stream->zstd_has_more =
		stream->packed.pos < stream->packed.size || out.pos == out.size;
	stream->unpacked_bytes += out.pos;
	stream->refusal = limit_check_expansion(cursor_offset(&stream->ahead),
						stream->unpacked_bytes,
						LIMIT_PERF_EXPANSION);
	return !ZSTD_isError(result) && !stream->refusal;
}

static __attribute__((noinline)) bool next_record(struct record_stream *stream,
						  struct record *record_out)
{
	for (;;) {
		bool taken = false;
		const size_t size = take(&stream->inner, record_out, &taken);

		if (taken)
			return true;
		// Only perf compresses, and its records have 16-bit sizes.
		if (size < RECORD_HEADER_BYTES || size > UINT16_MAX)
			break;
		if (stream->zstd_has_more) {
			if (!unpack(stream))
				break;
		} else if (!next_outer(stream, record_out)) {
			return false;
		} else if (record_out->type == RECORD_COMPRESSED ||
			   record_out->type == RECORD_COMPRESSED2) {
			start_unpacking(stream, record_out);
		} else {
			return true;
		}
	}
	return cut_at(stream, cursor_offset(&stream->ahead));
}

bool stream_next(struct record_stream *stream, struct record *record_out)
{
	struct cursor ahead = stream->ahead;
	bool taken = false;

	// Nearly every record is a sample that lies whole in what was read.
	if (!stream->zstd)
		take(&ahead, record_out, &taken);
	if (!taken || record_out->type != RECORD_SAMPLE)
		return next_record(stream, record_out);
	stream->ahead.at = ahead.at;
	return true;
}
