// The weights of samples that read counters, as with `perf record -e {a,b}:S`.
#pragma once

#include "base/table.h"
#include "readers/perf/item.h"

// What a sample read from one counter.
struct counter {
	uint64_t id;
	// Zero unless each thread has a count of its own.
	int64_t tid;

	uint64_t value, enabled_ns, running_ns;
};

// What a sample needs to be scaled.
struct counter_times {
	uint64_t enabled_ns;
	// How long its counter has counted since it was last read, and how long
	// it was enabled without counting.
	uint64_t counted_ns, uncounted_ns;
};

static inline struct counter_times *sample_times(struct sample *sample)
{
	return (struct counter_times *)((char *)sample + sample->item.size) - 1;
}

// All zeros is a start.
struct counters {
	TABLE(struct counter) last;
	TABLE(struct counted_thread) threads;
};

void counters_clear(struct counters *counters);
// Returns the counter's growth since it was last read. Call it in file order.
uint64_t counters_read(struct counters *counters, const struct counter *now,
		       struct counter_times *times_out);
// With more events than counters, the kernel lets them take turns. This raises
// a sample's period by what went uncounted. Call it in time order.
void counters_scale(struct counters *counters, struct sample *sample);
