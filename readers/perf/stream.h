// Cuts a source into records, and opens the compressed ones.
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "model/perf_format.h"
#include "readers/source.h"

#define STREAM_NO_END UINT64_MAX

struct record {
	uint32_t type;
	uint16_t misc;
	// Good until the stream is next used.
	struct cursor body;
};

struct record_stream {
	struct source *src;
	uint64_t end_off;
	// What the source has ahead, less the records already given out.
	struct cursor ahead;

	// All the compressed records of a file are one zstd stream, and a
	// record inside may straddle two of them.
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool zstd_has_more;
	struct buffer unpacked;
	struct cursor inner;
	uint64_t unpacked_bytes;

	// The records stop short: at `cut_off`, nothing more could be read.
	bool is_cut;
	uint64_t cut_off;
	// The limit that stopped them, if one did.
	struct error *refusal;
};

// Reads from where the source is to `end_off`. The source is borrowed.
void stream_init(struct record_stream *stream, struct source *src,
		 uint64_t end_off, bool big_endian);
void stream_clear(struct record_stream *stream);
// False at the end, which may be a cut.
bool stream_next(struct record_stream *stream, struct record *record_out);

static inline bool record_is_simpleperf(uint32_t type)
{
	return type >= RECORD_SIMPLEPERF_FIRST && type < RECORD_SIMPLEPERF_END;
}

// The error for a recording that has another after it, from that offset on.
struct error *stream_joined_error(uint64_t file_off);
