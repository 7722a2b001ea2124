// Perf events on some threads and all that they start: samples of running code,
// and the exact times of switches, forks, execs and exits.
#pragma once

#include "record/proc.h"

enum notice_kind {
	NOTICE_SAMPLE,
	NOTICE_SWITCH,
	NOTICE_FORK,
	NOTICE_EXIT,
	NOTICE_EXEC,
	NOTICE_RENAME,
	NOTICE_MAP,
	NOTICE_LOSS,
	NOTICE_THROTTLE,
};

// One record, decoded. Its spans are good only while it is being handled.
struct notice {
	enum notice_kind kind;
	// By CLOCK_MONOTONIC.
	uint64_t time_ns;
	struct task_id id;
	union {
		struct {
			// It lacks only the address space. The pc is zero if
			// the thread had no user state.
			struct unwind_request request;
			bool in_kernel;
		} sample;
		// What a switch leaves the thread in.
		enum state state;
		struct task_id parent;
		struct span name;
		struct code_map map;
		// Zero where a loss begins; the number comes later.
		uint64_t lost;
	};
};

struct events;

// Null, with errno set, if the kernel refuses. With `from_exec` the events
// start at the thread's next exec.
struct events *events_new(pid_t tid, uint64_t period_ns, bool from_exec);
void events_free(struct events *events);

// Adds a thread that already exists; false if it cannot be followed.
bool events_follow(struct events *events, pid_t tid);
// Whether samples are also taken while a thread is in the kernel.
bool events_see_kernel(const struct events *events);

// Hands over, in order of time, the records up to that time.
void events_drain(struct events *events, uint64_t until_ns,
		  void (*handle)(void *context, const struct notice *notice),
		  void *context);
