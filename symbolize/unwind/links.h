// What lay between a caller and the next frame of a stack, as the code shows.
//
// A function that ends in a jump leaves the stack, and so does the caller of
// one that keeps no frame pointer. The call before the return address still
// names the first function that is missing, and its jumps lead on from there.
#pragma once

#include "symbolize/state.h"

struct stack_link {
	// The locations to put back, from the outermost.
	u32_vec locations;
	// Others may be missing too, since the code has several ways.
	bool is_doubtful;
};

struct link_finder;

struct link_finder *link_finder_new(struct symbolizer *sym);
void link_finder_free(struct link_finder *finder);
DEFINE_AUTO(struct link_finder, link_finder_free)

// Both are locations. The result is null if nothing is known to be missing, and
// else good until the next call.
const struct stack_link *link_between(struct link_finder *finder,
				      uint32_t caller, uint32_t callee);
