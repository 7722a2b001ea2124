// The parts of `profkit record`.
#pragma once

#include "cli/session.h"
#include "load/recording.h"

enum {
	// As shells report a command that a signal ended.
	STATUS_OF_SIGNAL = 128
};

// One use of the command.
struct record_job {
	const struct options *opts;
	// The command, ending in a null; null with --pid.
	char *const *argv;
	struct journal journal;
	struct recorded recorded;
};

// Fails before the run, which may be long, if its result could not be kept or
// would replace something that the command reads.
MUST_CHECK struct error *record_open_output(struct record_job *job);
MUST_CHECK struct error *record_store(struct record_job *job,
				      const struct profile *prof);
// Says on standard error where the time went, and what to run next.
void record_summarize(const struct record_job *job,
		      const struct session *session);
// The part of that on calls.
void record_say_calls(const struct record_job *job,
		      const struct session *session, const char *path);
// An indented paragraph of the summary.
void say_note(const char *format, ...) PRINTF(1, 2);
