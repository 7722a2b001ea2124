// What a program's instructions say about its stack, where the CFI does not.
#pragma once

#include "symbolize/code/processor.h"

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
struct frame_shape frame_shape_at(const struct processor *cpu,
				  struct span function, uint64_t offset);
