// A thread's way through its states, as the kernel's switch records tell it, in
// a perf.data or live.
#pragma once

#include "model/profile.h"

// All zeros is a thread that has not been seen.
struct timeline {
	enum state state;
	// All of the thread's time before this moment has been assigned.
	uint64_t since_ns;
};

// The state that a switch record begins, by the `misc` bits of its header. A
// thread that is woken counts as blocked until it runs.
static inline enum state state_after_switch(unsigned misc)
{
	enum {
		SWITCH_OUT = 1 << 13,
		SWITCH_PREEMPTED = 1 << 14
	};

	if (!(misc & SWITCH_OUT))
		return STATE_RUNNING;
	return misc & SWITCH_PREEMPTED ? STATE_RUNNABLE : STATE_BLOCKED;
}

// The time not yet assigned. A record may come out of order, and then has none.
static inline uint64_t timeline_pending_ns(const struct timeline *line,
					   uint64_t time_ns)
{
	return subtract_saturating(time_ns, line->since_ns);
}

// The same, which the caller now assigns to the present state.
static inline uint64_t timeline_advance(struct timeline *line, uint64_t time_ns)
{
	const uint64_t length_ns = timeline_pending_ns(line, time_ns);

	line->since_ns += length_ns;
	return length_ns;
}
