// What the times of perf script's samples show about the run.
#pragma once

#include "base/table.h"
#include "readers/ticks.h"

struct thread_timing {
	int64_t tid;
	// Not part of the key.
	struct last_tick last_tick;
};

// All zeros is a run with no samples yet.
struct timing {
	bool has_times;
	uint64_t first_ns, last_ns;
	TABLE(struct thread_timing) threads;
	// The first event that is a CPU clock, and what its samples add up to.
	uint32_t clock;
	uint64_t clock_ns, period_ns;
	struct tick_gaps gaps;
	uint64_t odd_periods;
};

void timing_clear(struct timing *timing);
// Returns the time since the first sample.
uint64_t timing_add_time(struct timing *timing, uint64_t time_ns);
void timing_add_thread(struct timing *timing, int64_t tid);
// `tid` and `time_ns` are 0 where they are unknown.
void timing_add_tick(struct timing *timing, uint32_t event, int64_t tid,
		     uint64_t time_ns, uint64_t period_ns);
void timing_to_facts(struct timing *timing, struct facts *facts);
