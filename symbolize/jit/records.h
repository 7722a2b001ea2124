// The records of a perf map or a jitdump file: what code a runtime put where.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

struct jit_code {
	uint64_t start, size;
	// When it was put there, by CLOCK_MONOTONIC; zero if that is unknown.
	uint64_t time_ns;
	const char *name;
};

// In the order in which the code was made.
typedef VEC(struct jit_code) jit_code_vec;

// Reads a file of either kind, and passes over what is damaged. The names point
// into `contents`, which is changed.
void jit_read_records(struct buffer *contents, jit_code_vec *codes_out);
