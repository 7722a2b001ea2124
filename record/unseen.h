// CPU time that polls miss: that of threads and processes that live between two
// of them, and what others use between their last poll and their exit. The
// kernel's totals for each process and its children tell how much there is.
//
// With perf events nothing is missed, and none of this is needed.
#pragma once

#include "record/tracker.h"

// For a process that was there before the recording.
void unseen_leave_out_past(struct tracker *tracker, pid_t pid);
// Gives what it can to a thread that has exited at about that time.
void unseen_charge_exited(struct tracker *tracker, struct live_thread *thread,
			  uint64_t end_ns);
// Makes a row of what was used before the last call and is still nobody's.
// Every thread must have been polled between the two calls.
void unseen_settle(struct tracker *tracker, uint64_t now_ns);
// The same once all threads are closed, given the command's total if it has
// ended.
void unseen_finish(struct tracker *tracker, uint64_t command_cpu_ns);
