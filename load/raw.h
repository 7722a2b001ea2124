// A file as it stands: no binary is opened, and nothing is named.
#pragma once

#include "readers/gmon/input.h"
#include "readers/source.h"

// All zeros is an empty one.
struct raw_file {
	// Null for a folder.
	struct source *src;
	// Null for a gmon.out, whose records are in `gmon`.
	struct profile *prof;
	struct gmon_input gmon;
};

void raw_file_clear(struct raw_file *raw);
// The caller clears the result even after an error.
MUST_CHECK struct error *load_raw(const char *path, struct raw_file *raw_out);
