// The call paths of both sides of a comparison as one tree, each judged.
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/picture_functions.h"
#include "analysis/tree.h"

// One function's calls of another, on any path.
struct diff_call {
	uint32_t caller, callee;

	// Not part of the key: the sum of the sides' amounts, and its row in
	// `judged_calls` from 1; zero if it is too small to be tested.
	double width;
	uint32_t test;
};

struct diff_tree {
	struct picture_functions functions;
	// Its ids are indexes of `functions`, and its layers the sides.
	struct tree paths;
	// By node, its row in `judged`; null for one too small to be tested.
	const struct diff_row **verdicts;
	VEC(struct diff_row) judged;
	// Their ends are indexes of `functions`.
	TABLE(struct diff_call) calls;
	VEC(struct diff_row) judged_calls;
	// By side and then by function, its index in `functions`.
	uint32_t *ids[SIDE_COUNT];
};

// A side's amounts are its weights times its factor. Calls are left empty
// unless they are asked for.
struct diff_tree diff_tree_of(const struct diff *diff,
			      const double factors[SIDE_COUNT],
			      bool with_calls);
void diff_tree_clear(struct diff_tree *tree);
