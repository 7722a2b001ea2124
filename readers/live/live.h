// The recorder: the elapsed time of a running program, as a sample stream.
//
// It never stops a thread and sends no signal of its own. Blocked stacks come
// from /proc and running ones from perf events; where either is refused, the
// time is still measured and a fact says what is missing.
#pragma once

#include <stdio.h>

#include "core/unwinder.h"
#include "readers/live/child.h"

enum {
	LIVE_DEFAULT_HZ = 200,
	LIVE_MOST_HZ = 10000,
};

// What the recorder needs from the symbolizer.
struct live_symbols {
	struct unwinder unwinder;
	// A file's build id in hex, for the caller to free; empty if none.
	char *(*build_id)(const char *path);
};

struct live_options {
	// A command to run, or else null and a process to watch.
	char *const *argv;
	pid_t pid;
	// Zero for no limit. A command runs on after its recording has ended.
	uint64_t duration_ns;
	double hz;
	struct live_symbols symbols;
	// Gets rows with addresses, a slice of time after another, in a run
	// that is marked FACT_UNFINISHED. The caller checks it for errors.
	FILE *out;
};

struct live_outcome {
	// The process that was started or watched.
	pid_t pid;
	// The command's, as from wait().
	int status;
};

// The profile must be the unwinder's, and keep stacks, runs and times. It is
// left without rows. Fails only before anything is recorded.
MUST_CHECK struct error *live_record(struct profile *prof,
				     const struct live_options *options,
				     struct live_outcome *outcome_out);

// The length of the slices that rows are timed in, after so much recording.
uint64_t live_slice_ns(uint64_t elapsed_ns);
