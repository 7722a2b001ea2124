// How well a recording went: its losses, and the share of start-up. This is the
// audit's evidence.
#pragma once

#include "base/cursor.h"
#include "readers/perf/item.h"
#include "readers/perf/tasks.h"

// All zeros is a start.
struct health {
	// Lost records as they were reported, lost samples as they were summed
	// at the end, and samples that the hardware dropped.
	uint64_t lost_records, lost_in_all, lost_by_hardware;
	// Missed ticks that a later sample's period made up for.
	uint64_t made_up_ticks;

	uint64_t startup_kernel_samples, sampled_births;
};

// Reads a side-band record's body.
void health_read_loss(struct health *health, const struct item *item,
		      struct cursor *in);

// A process begins a program, is seen in its loader, or ends.
void health_exec(struct perf_process *process);
void health_loading(struct health *health, struct perf_process *process);
void health_exit(struct health *health, struct perf_process *process,
		 uint64_t time_ns);

void health_report(const struct health *health, struct facts *facts_out);
