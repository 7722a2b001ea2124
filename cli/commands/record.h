// The parts of `profkit record`.
#pragma once

#include "cli/session.h"

// One use of the command.
struct record_job {
	const struct options *opts;
	// The command, ending in a null; null with --pid.
	char *const *argv;
	// Where the stream goes, as the user named it.
	const char *path;

	// Left by the run, as from wait().
	int status;
};

// Runs the command, and leaves its symbolized profile in an empty session.
MUST_CHECK struct error *record_elapsed(struct record_job *job,
					struct session *session);

// Says on standard error where the time went, and what to run next.
void record_summarize(const struct record_job *job,
		      const struct session *session);
