// Reads the packed form of a stream.
#pragma once

#include "readers/samples/stream.h"

struct stream_damage {
	bool is_cut;
	uint64_t bad_blocks;
};

// Reads to the end of the input, or to where its text form takes over.
MUST_CHECK struct error *unpack_blocks(struct sample_stream *stream,
				       struct stream_damage *damage);
