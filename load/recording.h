// Records elapsed time into a journal, then reads that back and names it.
#pragma once

#include "load/load.h"
#include "load/timed_functions.h"
#include "record/journal.h"
#include "record/live.h"

// All zeros is an empty one.
struct recorded {
	struct live_result result;
	// The caller adds the patterns beforehand.
	struct timed_functions timed;
	// What was loaded refers to these.
	held_file_vec held_files;
};

void recorded_clear(struct recorded *recorded);

// `options` needs no symbols, and `request` no paths and no needs. The caller
// clears the results, and frees the finished view, even after an error.
MUST_CHECK struct error *
recording_load(struct live_options options, struct journal *journal,
	       struct load_request request, struct recorded *recorded_out,
	       struct loaded *loaded_out, struct profile **view_out);
