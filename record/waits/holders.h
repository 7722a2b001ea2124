// Who keeps a thread waiting, and where that one is meanwhile.
#pragma once

#include "record/tracker.h"

// Our id for another thread, which this one knows by that id; zero if there is
// none. It is of the same process, unless it may be of `any_process`.
pid_t holder_by_inner_id(struct tracker *tracker, struct live_thread *thread,
			 pid_t inner_tid, bool any_process);

// Seeks the holder of a wait that has just been seen.
void holder_find(struct tracker *tracker, struct live_thread *thread);
// Keeps it up after a round of polls. A lock's word is read again only after
// that pause.
void holder_follow(struct tracker *tracker, struct live_thread *thread,
		   uint64_t pause_ns);

// The process whose lock on the inode the waiter is queued behind, from the
// text of /proc/locks; zero unless there is just one, other than the waiter.
pid_t file_lock_holder(struct span locks, uint64_t inode, pid_t waiter);
