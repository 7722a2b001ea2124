// A gmon.out taken into memory: all of its reading that needs no profile, and
// so can be done on any thread.
#pragma once

#include "readers/gmon/layout.h"
#include "readers/source.h"

// All zeros is an empty one. It borrows nothing from its source.
struct gmon_input {
	char *name;
	// Zero unless it is a regular file.
	uint64_t mtime_ns;
	// After decompression.
	uint64_t size;
	uint64_t calls_digest;
	struct gmon_file file;
};

void gmon_input_clear(struct gmon_input *input);
// Consumes the source, and replaces the input's contents.
MUST_CHECK struct error *gmon_input_load(struct gmon_input *input,
					 struct source *src);
