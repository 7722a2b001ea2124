// Assigns the time that an account has measured to stacks, and makes the rows.
#pragma once

#include "record/account.h"

enum {
	// Time that nothing was seen of for so long is no longer held back.
	OVERDUE_POLLS = 20,
};

// As much of a debt as there is room for.
static inline uint64_t payable(int64_t owed_ns, uint64_t room_ns)
{
	return owed_ns > 0 ? MIN((uint64_t)owed_ns, room_ns) : 0;
}

static inline struct observation guessed(struct observation seen)
{
	if (seen.unwind != UNWIND_NONE && seen.unwind < UNWIND_CUT)
		seen.unwind = UNWIND_GUESSED;
	return seen;
}

// Each gives a sample the running and preempted time that it stands for.
void attribute_perf_sample(struct thread_account *account, uint64_t time_ns,
			   struct observation seen, bool in_kernel);
void attribute_timer_sample(struct thread_account *account, uint64_t time_ns,
			    struct observation seen, bool in_kernel);
// The past waits. Unless `closing`, the time of short waits of which none was
// seen is held back until it is overdue.
void attribute_waits(struct thread_account *account, bool closing);
// The same for running and preempted time.
void attribute_unsampled(struct thread_account *account, bool closing);
// Running time between the two times that is of no known thread.
void attribute_unseen(struct run_account *run, uint64_t from_ns,
		      uint64_t until_ns, uint64_t ns);
