// The boxes of a flame graph: the call paths of one profile, or of several.
#pragma once

#include "model/profile.h"

struct flame_box {
	// `function` is an id that the tree's maker gave.
	uint32_t parent, function;

	// Not part of the key.
	uint32_t depth;
	// `waiting` is the part that was blocked or runnable.
	double self, self_waiting, total, waiting;
	// Its left edge, in the unit of the weights.
	double start;
};

// The first box is the whole, and a box comes after its parent.
typedef TABLE(struct flame_box) flame_tree;

struct flame_input {
	const struct profile *prof;
	uint32_t event;
	// Indexed by function.
	const uint32_t *ids;
	// What each weight is multiplied by.
	double factor;
	// If not null, it is indexed by row, and gets the box where each ends.
	uint32_t *box_of_row;
};

void flame_tree_add(flame_tree *tree, const struct flame_input *input);
// Sums the totals and places the boxes, once all is added.
void flame_tree_finish(flame_tree *tree);
