// The boxes of a flame graph and their places.
#pragma once

#include "analysis/time_kinds.h"

// Its amounts are in the tree's unit.
struct flame_box {
	// `name` is an index into the tree's names.
	uint32_t name, depth, parent;
	uint64_t start, total;
	// The part of the total that was blocked or runnable.
	uint64_t waiting;
};

struct flame_name {
	const char *text;
	enum time_kind kind;
};

struct flame_tree {
	// Each box is followed by those below it. The first is the whole event.
	// Waiting ends in a box of its own, such as "[blocked in read]".
	VEC(struct flame_box) boxes;
	VEC(struct flame_name) names;
	// The weight of an amount of 1.
	uint64_t unit;
	// The text of the names that are not captions.
	struct strings strings;
};

// The tree borrows the captions' text. `period` is from events_common_period.
struct flame_tree flame_tree_of(const struct profile *prof, uint32_t event,
				uint64_t period,
				const struct captions *captions);
void flame_tree_clear(struct flame_tree *tree);
