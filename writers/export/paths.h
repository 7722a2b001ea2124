// Visits the call paths of an event. Stacks whose frames have the same labels
// are one path, wherever in those functions they were.
#pragma once

#include "writers/export/captions.h"
#include "writers/export/export.h"

struct path_step {
	// The path is the last one visited at depth - 1, and then this label.
	// Roots have depth 0.
	uint32_t depth, label;
	// The indexes of the rows that end here; there may be none.
	const u32_vec *rows;
};

// Goes depth first, and through callees in the order of their labels.
void paths_walk(const struct export_job *job, const struct labels *labels,
		void (*visit)(void *context, const struct path_step *step),
		void *context);
