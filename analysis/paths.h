// Visits the call paths of an event. Stacks whose frames have the same captions
// are one path, wherever in those functions they were.
#pragma once

#include "analysis/captions.h"

struct path_step {
	// The path is the last one visited at depth - 1, and then this caption.
	// Roots have depth 0.
	uint32_t depth, caption;
	// The indexes of the rows that end here; there may be none.
	const u32_vec *rows;
};

// Goes depth first, and through callees in the order of their captions, which
// must come from captions_sorted.
void paths_walk(const struct profile *prof, uint32_t event,
		const struct captions *captions,
		void (*visit)(void *context, const struct path_step *step),
		void *context);
