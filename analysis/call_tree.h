// The call tree of an event: measured from stacks, or estimated from counted
// calls, and cut down to what is worth reading.
#pragma once

#include "analysis/graph.h"

#define TREE_OTHER_NAME "[other]"

struct call_node {
	// Null for the node that gathers its parent's small branches.
	const char *caption;
	uint32_t function;
	uint32_t parent, depth;
	// In an inverted tree, `self` is the cost of the stacks that end here.
	struct cost self, total;
	// In an estimate, the number of the function's cycle, or zero.
	uint32_t cycle;
	// How many frames between it and its parent were left out.
	uint32_t skipped;
};

typedef VEC(struct call_node) call_node_vec;

struct call_tree_request {
	uint32_t event;
	// Leaves are roots, and callers their branches.
	bool inverted;
	// By function, whether it is a root; null for the usual roots.
	const bool *wanted;
	// A branch with less of the event's weight is gathered with the others.
	double least_share;
	// Zero, or the most nodes: the heaviest, for a screen. Nodes that only
	// pass their cost on are then skipped, where they are not the user's.
	size_t most_nodes;
};

struct call_tree {
	// The first is no function: its branches are the roots, at depth 0.
	// Each node is followed by its branches, the heaviest first.
	call_node_vec nodes;
	// The event's sums, and how totals were got.
	const struct tally *tally;
	// The weight of the heaviest branch that `most_nodes` left out.
	uint64_t heaviest_left_out;

	// What the members above borrow from.
	struct profile *view;
	struct graph graph;
	struct tally *own_tally;
	struct captions captions;
};

// The frames that only lead to main or to a thread's function are left out.
struct call_tree call_tree_of(const struct profile *prof,
			      const struct call_tree_request *request);
void call_tree_clear(struct call_tree *tree);
