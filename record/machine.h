// What the recorder must know of the processor that it runs on.
#pragma once

#include "model/unwinder.h"

enum {
	SYSCALL_ARGUMENTS = 6,
	// Stands for the program counter among DWARF register numbers.
	HOST_PC = UNWIND_REGISTERS,
};

struct host {
	enum machine machine;
	// The registers to ask perf events for, and the DWARF number of each,
	// in the order of the mask's bits.
	uint64_t sampled_mask;
	uint8_t sampled[UNWIND_REGISTERS + 1];
	uint8_t sp;
	uint8_t syscall_arguments[SYSCALL_ARGUMENTS];
};

// On a processor with no entry, the mask is zero and stacks are one frame.
extern const struct host host;

// Null for a number that is not known.
const char *host_syscall_name(uint64_t number);

static inline void request_set(struct unwind_request *request, uint8_t reg,
			       uint64_t value)
{
	if (reg == HOST_PC) {
		request->pc = value;
		return;
	}
	request->registers[reg] = value;
	request->known |= UINT32_C(1) << reg;
}
