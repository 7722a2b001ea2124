// Records the two commands of `profkit compare` in turn.
#pragma once

#include <signal.h>

#include "analysis/diff/pairs.h"
#include "base/string_vec.h"
#include "cli/options.h"

// All zeros is an empty one.
struct rounds {
	// The path of each of a side's recordings.
	string_vec recordings[SIDE_COUNT];
	// The commands as a report may show them.
	char *commands[SIDE_COUNT];
	// The first line that the two print differently in every run, from 1;
	// zero if there is none.
	uint64_t differing_line;

	char *folder;
	// It is to be removed, and whether it may become the last comparison.
	bool is_temporary, is_draft;
	// Signals that would end us are held until temporary files are gone.
	bool holds_signals;
	sigset_t old_mask;
};

// The options' two arguments are the commands.
MUST_CHECK struct error *rounds_record(const struct options *opts,
				       struct rounds *rounds_out);
// Removes the recordings that are not to be kept. Their paths stay readable.
void rounds_end(struct rounds *rounds);
void rounds_clear(struct rounds *rounds);

// Whose recording a file is, going by its name; SIDE_COUNT if it is none.
enum side rounds_side_of(const char *path);
