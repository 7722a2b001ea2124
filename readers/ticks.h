// The true pace of a sampling clock: the gap between one thread's ticks,
// against the period that they claim. Also, periods that cannot be true.
#pragma once

#include "base/vec.h"
#include "model/evidence.h"

// One for each thread. All zeros is a thread that has had no tick.
struct last_tick {
	uint64_t time_ns, gap_ns;
};

// All zeros is a start.
struct tick_gaps {
	// Every gap is counted, but only those of a thread that seems to have
	// run throughout are usable, and of those every 2^thinning is kept.
	uint64_t seen, usable;
	unsigned thinning;
	VEC(struct tick_gap) kept;
};

void tick_gaps_clear(struct tick_gaps *gaps);
// `is_cpu_time` says that `time_ns` stands still while the thread does not run.
void tick_gaps_add(struct tick_gaps *gaps, struct last_tick *last,
		   uint64_t time_ns, bool is_cpu_time, uint64_t period_ns);
// Sets the median gap and its claimed period, if enough gaps were usable.
void tick_gaps_report(struct tick_gaps *gaps, struct facts *facts_out);

// A sample's period; or the one before it of that event, `*last`, if it is far
// more than that and than a processor could count in `elapsed_ns`. A counter
// that was misread gives such periods, and one outweighs the whole run.
static inline uint64_t possible_period(uint64_t period, uint64_t elapsed_ns,
				       uint64_t *last, uint64_t *replaced)
{
	enum {
		MOST_PER_NS = 64,
		MOST_GROWTH = 1000
	};

	if (period / MOST_PER_NS > add_saturating(elapsed_ns, NS_PER_SECOND) &&
	    *last && period / MOST_GROWTH > *last)
		++*replaced;
	else
		*last = period;
	return *last;
}
