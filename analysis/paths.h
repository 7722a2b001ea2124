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

typedef void path_visit(void *context, const struct path_step *step);

// Each goes depth first, and through callees in the order of their ids, which
// stand for captions in the steps.
void paths_walk_frames(const struct profile *prof, uint32_t event,
		       const uint32_t *id_of_frame, path_visit *visit,
		       void *context);
void paths_walk_functions(const struct profile *prof, uint32_t event,
			  const uint32_t *id_of_function, path_visit *visit,
			  void *context);

// The captions must come from captions_sorted.
static inline void paths_walk(const struct profile *prof, uint32_t event,
			      const struct captions *captions,
			      path_visit *visit, void *context)
{
	paths_walk_functions(prof, event, captions->of_function, visit,
			     context);
}
