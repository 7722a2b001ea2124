// Locks and threads as glibc and musl lay them out in memory, on x86-64 and
// aarch64 alike. Each function asks what a futex that is waited on is part of.
#pragma once

#include "record/waits/target.h"

struct lock_layout {
	// Where it begins; zero if it is not such a lock.
	uint64_t run_addr;
	// The word with its owner's thread id; zero if it keeps none.
	uint64_t owner_addr;
};

// Unless it `is_known` to be a mutex, every field must fit one that is locked.
struct lock_layout layout_of_mutex(struct task_id id,
				   const struct futex_call *call,
				   bool is_known);
// It must be known to be a rwlock.
struct lock_layout layout_of_rwlock(const struct futex_call *call);

// The thread whose end it tells of, by the id that the program knows it by;
// zero if it is not in a thread's descriptor.
pid_t layout_joined_thread(struct task_id id, const struct futex_call *call);
