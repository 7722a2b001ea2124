// What is asked of a profile, or of the view that a selection made of it.
// Tables, trees, listings and exports are all answers to one, and what must be
// loaded follows from it.
#pragma once

#include "analysis/keys.h"

#define MOST_EVENTS 8
#define USUAL_TIME_STEP_NS (100 * NS_PER_MS)

struct query {
	// What tells one row from another.
	struct keying by;
	// The events to set side by side, up to a zero. The first one ranks the
	// rows. With KEY_EVENT, none means each by itself.
	union {
		uint32_t event;
		uint32_t events[MOST_EVENTS + 1];
	};
	// Also sum with callees, where there are stacks. For estimates from
	// arcs, see callgraph_estimate_totals.
	bool totals;
	// And find their bounds.
	bool total_bounds;
	// Count inlined code for the function that it was inlined into.
	bool outermost;
	// The answer comes with the whole audit, and not only its alarms.
	bool is_audited;
	// The audit's share of the run that is in no row. Intervals allow for
	// it.
	double left_out;
	// What the answer shows that does not follow from the rest.
	struct detail detail;
};

// One, if the events are listed each by itself or there is none.
static inline size_t query_event_count(const struct query *query)
{
	size_t count = 1;

	while (query->event && query->events[count])
		count++;
	return count;
}

// For writing the sample format, which holds everything. A step of zero is the
// usual one.
struct query query_of_stream(uint64_t time_step_ns);

// What must be loaded to answer it.
struct detail query_detail(const struct query *query);
