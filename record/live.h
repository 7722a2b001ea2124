// The recorder: the elapsed time of a running program, as a sample stream.
//
// It never stops a thread and sends no signal of its own. Blocked stacks come
// from /proc and running ones from perf events; where either is refused, the
// time is still measured and a fact says what is missing.
#pragma once

#include <stdio.h>

#include "model/unwinder.h"
#include "record/child.h"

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
};

struct recording;

// Starts the command, or attaches to the process. The profile must be the
// unwinder's and keep stacks, runs and times. The options are borrowed.
MUST_CHECK struct error *live_start(struct profile *prof,
				    const struct live_options *options,
				    struct recording **recording_out);
void live_free(struct recording *rec);
DEFINE_AUTO(struct recording, live_free)

// Records to the end. It appends rows with addresses, a slice of time after
// another, in a run marked FACT_UNFINISHED; the caller checks the file for
// errors. Returns the command's status as from wait(), or zero with no command.
int live_run(struct recording *rec, FILE *out);
