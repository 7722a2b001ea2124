// What lay between a caller and the next frame of a stack, as the code shows.
//
// A function that ends in a jump leaves the stack, and a walk of the frame
// pointers passes over the caller of one that keeps none. The call before the
// return address still leads to the first function that is missing. Whatever
// lies on every way from there to the next frame was there.
#pragma once

#include "symbolize/unwind/code_map.h"

struct lost_frame {
	struct code_function *function;
	// The link address at which it went on, or its start if it has several.
	uint64_t site;
};

struct stack_link {
	// From the outermost.
	VEC(struct lost_frame) frames;
	// Why others may be missing too; UNWIND_NONE if none can be.
	enum unwind doubt;
	// The callee had set no frame pointer, so its caller was passed over.
	bool was_skipped;
	// Left to the one who asks: its frames as locations.
	u32_vec locations;
};

struct link_finder;

// It borrows the map.
struct link_finder *link_finder_new(struct code_map *map);
void link_finder_free(struct link_finder *finder);
DEFINE_AUTO(struct link_finder, link_finder_free)

// Both are locations, and `by_fp` is whether frame pointers gave the stack. The
// result is the link's number, or zero if nothing is missing.
uint32_t link_between(struct link_finder *finder, uint32_t caller,
		      uint32_t callee, bool by_fp);
// Null for zero, and else good until the next search.
struct stack_link *link_at(struct link_finder *finder, uint32_t number);
// Whether frame pointers cannot have led from the callee to that caller.
bool link_needs_unwinder(struct code_map *map, uint32_t caller,
			 uint32_t callee);
