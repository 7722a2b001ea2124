// What a sampler reports of the recorded threads.
#pragma once

#include "model/mapped.h"
#include "record/proc.h"

enum live_event_kind {
	LIVE_SAMPLE,
	LIVE_SWITCH,
	LIVE_FORK,
	LIVE_EXIT,
	LIVE_EXEC,
	LIVE_RENAME,
	LIVE_MAP,
	LIVE_LOSS,
	LIVE_THROTTLE,
};

struct live_sample {
	// It lacks only the address space. The pc is zero if the thread had no
	// user state.
	struct unwind_request request;
	bool in_kernel;

	// The rest comes only from a timer: the thread's CPU clock, a number
	// that changes with each exec, and a watched lock that it held.
	uint64_t cpu_ns, image;
	str_id held_lock;
	// Its timer never fires in the kernel.
	bool is_user_only;
};

// Its spans are good only while it is being handled.
struct live_event {
	enum live_event_kind kind;
	// By CLOCK_MONOTONIC.
	uint64_t time_ns;
	struct task_id id;
	union {
		struct live_sample sample;
		// What a switch leaves the thread in.
		enum state state;
		struct task_id parent;
		struct span name;
		struct mapped_code map;
		// Zero where a loss begins; the number comes later.
		uint64_t lost;
	};
};

typedef void live_event_handler(void *context, const struct live_event *event);
