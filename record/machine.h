// What the recorder must know of the processor that it runs on.
#pragma once

#include "model/unwinder.h"

enum {
	SYSCALL_ARGUMENTS = 6,
};

struct host {
	enum machine machine;
	// The registers to ask perf events for.
	uint64_t sampled_mask;
	uint8_t sp;
	uint8_t syscall_arguments[SYSCALL_ARGUMENTS];
};

// On a processor with no entry, the mask is zero and stacks are one frame.
extern const struct host host;

// Null for a number that is not known.
const char *host_syscall_name(uint64_t number);
