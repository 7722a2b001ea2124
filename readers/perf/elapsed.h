// The event `wall`: each thread's time, running, runnable or blocked.
//
// Switch records say when a thread ran, and samples say where. All times here
// are since the start of the run.
//
// A wait gets only the stack that was sampled at its own switch; none is
// borrowed. The wait for a CPU after a wake-up counts as blocked, as does all
// waiting before Linux 4.17, whose records do not mark a preemption.
#pragma once

#include "readers/perf/attrs.h"
#include "readers/perf/tasks.h"

// Set the first four members; the rest start as zeros.
struct elapsed {
	struct tasks *tasks;
	struct sums *sums;
	const struct attrs *attrs;
	// For the rows' contexts.
	uint32_t run;

	// The time on a CPU of the threads that have ended.
	uint64_t cpu_ns;
	// Zero until it has a row.
	uint32_t event;
};

// The thread is seen on a CPU, which matters if nothing was known of it.
void elapsed_see(struct perf_thread *thread, uint64_t time_ns);
// It starts to run, or to wait.
void elapsed_switch(struct elapsed *elapsed, struct perf_thread *thread,
		    uint64_t time_ns, enum state state);
// Adds the waits that were deferred. Those with the cookie get the stack.
void elapsed_place_waits(struct elapsed *elapsed, struct perf_thread *thread,
			 uint64_t cookie, const struct sample_stack *trace);
// Assigns the rest of its time, at its exit or at the end of the recording.
void elapsed_end(struct elapsed *elapsed, struct perf_thread *thread,
		 uint64_t time_ns);
// Its time on a CPU so far.
uint64_t elapsed_cpu_ns(const struct perf_thread *thread, uint64_t time_ns);
// A sample of the thread running, which stands for so much time.
void elapsed_add_sample(struct elapsed *elapsed, struct perf_thread *thread,
			const struct sample_stack *trace, uint64_t time_ns,
			uint64_t length_ns);
// A span that was measured, not sampled. It begins at `time_ns`.
void elapsed_add_span(struct elapsed *elapsed, struct perf_thread *thread,
		      enum state state, const struct sample_stack *trace,
		      uint64_t time_ns, uint64_t length_ns);
