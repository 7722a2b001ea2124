// Records the two commands of `profkit compare` in turn.
#pragma once

#include <signal.h>

#include "analysis/diff/pairs.h"
#include "cli/options.h"

// All zeros is an empty one.
struct rounds {
	// The path of each of a side's recordings.
	VEC(char *) recordings[SIDE_COUNT];

	char *folder;
	bool is_temporary;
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
