// The recorder: the elapsed time of a running program, as a sample stream.
//
// It never stops a thread. Blocked stacks come from /proc, and running ones
// from perf events or from CPU timers; where they are refused, the time is
// still measured and a fact says what is missing.
#pragma once

#include <stdio.h>

#include "model/mapped.h"
#include "model/unwinder.h"
#include "record/calls/choice.h"
#include "record/child.h"
#include "record/links.h"

enum {
	LIVE_DEFAULT_HZ = 200,
	LIVE_MOST_HZ = 10000,
};

// How running code is to be sampled.
enum live_method {
	// With perf events, else with timers, else not at all.
	METHOD_AUTO,
	METHOD_PERF,
	METHOD_TIMER,
	METHOD_COUNT,
};

extern const char *const live_method_names[METHOD_COUNT];

// A null name is none.
struct live_variable {
	const char *name;
	uint64_t size, offset;
};

// What the recorder needs from the symbolizer.
struct live_symbols {
	struct unwinder unwinder;
	// A file's build id in hex, for the caller to free; empty if none.
	char *(*build_id)(const char *path);
	// As in symbolize/live.h.
	const char *(*function_at)(void *context, uint32_t module,
				   uint64_t addr);
	uint64_t (*function_offset)(void *context, uint32_t module,
				    uint64_t addr);
	struct live_variable (*variable_at)(void *context, uint32_t module,
					    uint64_t addr, uint64_t distance);
	uint64_t (*variable_named)(void *context, uint32_t module,
				   uint64_t addr, const char *name);
	uint64_t (*callee_at)(void *context, uint32_t module, uint64_t addr,
			      bool *is_pointer_out);
	void *context;
	// The recorder adds each binary that it meets.
	held_file_vec *held_files;
};

struct live_options {
	// A command to run, or else null and a process to watch.
	char *const *argv;
	pid_t pid;
	// Zero for no limit. A command runs on after its recording has ended.
	uint64_t duration_ns;
	// Zero for the usual rate, and for a step that grows with the run.
	double hz;
	uint64_t time_step_ns;
	enum live_method method;
	// Command lines stay whole, with whatever secrets they hold.
	bool keeps_arguments;
	struct call_request calls;
	// Scripts' functions are named: see record/jit/jit.h.
	bool names_scripts;
	struct live_symbols symbols;
};

struct live_result {
	// The command's, as from wait(); zero with no command.
	int status;
	// The processes that it left running, as "NAME:PID, ..." for the caller
	// to free; null if none.
	char *left_running;
	// For the caller to clear.
	unwrapped_vec unwrapped;
};

struct recording;

// Starts the command, or attaches to the process. The profile must be the
// unwinder's and keep stacks and runs. The options are borrowed.
MUST_CHECK struct error *live_start(struct profile *prof,
				    const struct live_options *options,
				    struct recording **recording_out);
void live_free(struct recording *rec);
DEFINE_AUTO(struct recording, live_free)

// Records to the end. It appends rows with addresses, a slice of time after
// another, in a run marked FACT_UNFINISHED; the caller checks the file for
// errors.
struct live_result live_run(struct recording *rec, FILE *out);
// What those rows refer to, for the caller to clear.
struct wait_links live_take_links(struct recording *rec);
