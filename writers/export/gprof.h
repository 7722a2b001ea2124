// gprof's report, in the parts that its command line can ask for.
#pragma once

#include "writers/export/export.h"

struct gprof_part {
	bool is_shown;
	// By function; each may be null. With `named`, only those are shown,
	// and in the call graph also what they call.
	const bool *named, *left_out;
};

static inline bool gprof_part_takes(const struct gprof_part *part,
				    uint32_t function)
{
	return part->named ? part->named[function]
			   : !part->left_out || !part->left_out[function];
}

struct gprof_style {
	// The last needs lines, and the sources to have been sought.
	struct gprof_part flat, graph, source;
	// The flat profile has a row for each line; it has rows for the
	// functions that were never seen.
	bool by_line, with_unused;
	// Each table is followed by the meaning of its columns.
	bool explains;
	// What gprof prints and the export has no need of: the size of a bin,
	// an index, and a unit of time per call that suits the numbers.
	bool is_like_gprof;
};

void gprof_write(const struct export_job *job, const struct gprof_style *style);
