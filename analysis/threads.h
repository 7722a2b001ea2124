// Elapsed time by thread, and the idle threads that would bury the rest of it.
//
// A thread is idle if it does next to nothing but wait for work, and nobody
// waits for it. A wait for a lock, a file, a peer or any known holder is work.
// The thread that a run began with is never idle.
#pragma once

#include "model/profile.h"

struct thread_time {
	str_id thread;

	// Not part of the key.
	bool idle;
	uint64_t ns, parked_ns;
};

// All zeros is an empty one.
struct thread_times {
	TABLE(struct thread_time) threads;
	// Thread-seconds: the first is indexed by state. The last includes busy
	// threads while they are parked.
	uint64_t state_ns[STATE_COUNT], all_ns, idle_ns;
	// A thread counts once, though an exec gives it a second label.
	size_t count;
};

void thread_times_clear(struct thread_times *times);
// Sums the rows of an event. It needs neither callers nor timestamps.
void thread_times_sum(const struct profile *prof, uint32_t event,
		      struct thread_times *times_out);
bool thread_is_idle(const struct thread_times *times, str_id thread);
// Whether its thread is idle, or at least parked at the time.
bool context_is_idle(const struct thread_times *times,
		     const struct profile *prof, const struct context *context);

// The ID of "NAME:ID", which a thread keeps through a new name or an exec. For
// a thread without one, a number that only its name has.
uint64_t thread_id_of(const struct profile *prof, str_id thread);
// The id of the thread that a run began with. Where the run does not say, it is
// the least of the event's. Run 0 is any.
uint64_t first_thread_id(const struct profile *prof, uint32_t event,
			 uint32_t run);
