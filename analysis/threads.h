// Elapsed time by thread, and the idle pools that would bury the rest of it.
#pragma once

#include "model/profile.h"

struct thread_time {
	str_id thread;

	// Not part of the key.
	// It is one of several that did next to nothing but wait in one place.
	bool idle;
	uint64_t ns;
};

// All zeros is an empty one.
struct thread_times {
	TABLE(struct thread_time) threads;
	// Thread-seconds: the first is indexed by state.
	uint64_t state_ns[STATE_COUNT], all_ns, idle_ns;
	// A thread counts once, though an exec gives it a second label.
	size_t count, idle_count;
};

void thread_times_clear(struct thread_times *times);
// Sums the rows of an event. Without stacks, a pool goes by its waits' leaves.
void thread_times_sum(const struct profile *prof, uint32_t event,
		      struct thread_times *times_out);
bool thread_is_idle(const struct thread_times *times, str_id thread);
