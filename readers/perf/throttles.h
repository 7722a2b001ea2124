// What the kernel's throttling cost: the time in which a thread ran unsampled.
//
// The kernel pauses one CPU's counter. A thread that leaves that CPU loses
// nothing more, though the pause may stay open for long.
#pragma once

#include "base/cursor.h"
#include "readers/perf/attrs.h"
#include "readers/perf/item.h"
#include "readers/perf/tasks.h"

// All zeros is a start.
struct throttles {
	TABLE(struct throttle) counters;
	uint64_t count;
	// The pauses that ended, by whether they outlasted the kernel's tick.
	uint64_t short_count, short_ns, long_count, long_ns;
};

void throttles_clear(struct throttles *throttles);
// Reads the body of a THROTTLE or an UNTHROTTLE of that thread.
void throttles_read(struct throttles *throttles, const struct attrs *attrs,
		    struct perf_thread *thread, const struct item *item,
		    struct cursor *in);
// For a thread that has a `throttle`: it is sampled, or leaves its CPU.
void throttles_see_sample(struct throttles *throttles,
			  const struct attrs *attrs, struct perf_thread *thread,
			  const struct sample *sample);
void throttles_see_switch(struct throttles *throttles,
			  struct perf_thread *thread, uint64_t time_ns);
void throttles_report(const struct throttles *throttles,
		      struct facts *facts_out);
