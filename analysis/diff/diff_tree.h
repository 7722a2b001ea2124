// The call paths of both sides of a comparison as one tree, each judged.
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/picture_functions.h"
#include "analysis/tree.h"

struct diff_tree {
	struct picture_functions functions;
	// Its ids are indexes of `functions`, and its layers the sides.
	struct tree paths;
	// By node, its row in `judged`; null for one too small to be tested.
	const struct diff_row **verdicts;
	VEC(struct diff_row) judged;
	// By side and then by function, its index in `functions`.
	uint32_t *ids[SIDE_COUNT];
};

// A side's amounts are its weights times its factor.
struct diff_tree diff_tree_of(const struct diff *diff,
			      const double factors[SIDE_COUNT]);
void diff_tree_clear(struct diff_tree *tree);
