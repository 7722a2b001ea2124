// What a program's instructions say about its stack, where the CFI does not.
#pragma once

#include "symbolize/object/object.h"
#include "symbolize/unwind/processor.h"

// How far the stack pointer is, at some point in a function, below...
struct frame_shape {
	// ...where it was on entry, and below the frame pointer.
	uint64_t below_entry, below_fp;
	bool has_fp;
	// Otherwise these are only the least that they can be: the function
	// uses alloca or aligns its stack, or its code cannot be followed.
	bool is_exact;
};

// Follows a function's code to the instruction that holds an offset in it.
struct frame_shape code_frame_shape(const struct processor *cpu,
				    struct span function, uint64_t offset);

enum call_kind {
	CALL_NONE,
	// There is no code to look at.
	CALL_UNSEEN,
	// Through a pointer or a stub, to who knows where.
	CALL_INDIRECT,
	CALL_DIRECT,
};

struct call {
	enum call_kind kind;
	// From the return address to the function or stub called; zero if
	// unknown.
	uint64_t distance;
};

// The call that would return to a link address.
struct call code_call_before(const struct processor *cpu, struct object *obj,
			     uint64_t return_addr);
