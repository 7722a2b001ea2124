// Where a walk of the frame pointers skips a caller: in a function that has not
// set one, the register is still its caller's, and leads to the caller's
// caller.
#pragma once

#include "symbolize/state.h"

struct prologue {
	const struct binary *binary;
	uint64_t start;
	// Not part of the key: the link address from which the function has a
	// frame pointer, or UINT64_MAX.
	uint64_t fp_from;
};

// Set `sym`; the rest starts as zeros.
struct skip_finder {
	struct symbolizer *sym;
	TABLE(struct prologue) prologues;
	// By location: zero until it is looked at, 1 if it has a frame pointer
	// or nothing is known, else 2 more than the index of its prologue.
	u32_vec of_location;
};

void skip_finder_clear(struct skip_finder *finder);
// Whether a function is missing between a location and the next in a stack. If
// so, the location's frame gets `skips_caller`.
bool skip_finder_check(struct skip_finder *finder, uint32_t location,
		       uint32_t caller);
