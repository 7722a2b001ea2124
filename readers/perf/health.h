// How well a recording went: losses, throttling, the clock's true pace, and the
// share of start-up. This is the audit's evidence.
#pragma once

#include "base/cursor.h"
#include "readers/perf/item.h"
#include "readers/perf/tasks.h"

struct tick {
	uint64_t gap_ns, period_ns;
};

struct throttle {
	uint64_t stream_id;
	// Zero while it is not held back.
	uint64_t since_ns;
};

// All zeros is a start.
struct health {
	// Lost records as they were reported, lost samples as they were summed
	// at the end, and samples that the hardware dropped.
	uint64_t lost_records, lost_in_all, lost_by_hardware;
	// Missed ticks that a later sample's period made up for.
	uint64_t made_up_ticks;

	TABLE(struct throttle) throttles;
	uint64_t throttle_count, throttled_ns;

	// Every gap between ticks is counted, but only those of a thread that
	// seems to have run throughout are used, and of those every 2^thinning.
	uint64_t gaps_seen, gaps_usable;
	unsigned thinning;
	VEC(struct tick) ticks;

	uint64_t startup_kernel_samples, sampled_births;
};

void health_clear(struct health *health);
// Each reads a notice's body.
void health_read_loss(struct health *health, const struct item *item,
		      struct cursor *in);
void health_read_throttle(struct health *health, const struct item *item,
			  struct cursor *in);
// A sample of the clock. `is_cpu_time` says that `time_ns` stands still while
// the thread does not run.
void health_tick(struct health *health, struct thread *thread, uint64_t time_ns,
		 bool is_cpu_time, uint64_t period_ns);

// A process begins a program, is seen in its loader, or ends.
void health_exec(struct process *process);
void health_loading(struct health *health, struct process *process);
void health_exit(struct health *health, struct process *process,
		 uint64_t time_ns);

void health_report(struct health *health, struct facts *facts_out);
