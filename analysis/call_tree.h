// The call tree of an event: measured from stacks, or estimated from counted
// calls, and cut down to what is worth reading.
#pragma once

#include "analysis/graph.h"
#include "analysis/tree.h"

// The id of a node that gathers its parent's small branches.
#define TREE_OTHER UINT32_MAX

// Where a tree starts, and how much of it is shown.
struct tree_shape {
	// Leaves are roots, and callers their branches.
	bool inverted;
	// By function, whether it is a root; null for the usual roots.
	const bool *wanted;
	// A branch with less of every event is gathered with the others.
	double least_share;
	// Zero, or the most nodes: the heaviest, for a screen. Nodes that only
	// pass their cost on are then skipped, where they are not the user's.
	size_t most_nodes;
	// The stacks are from label_frames_levels.
	bool is_keyed;
};

struct branch {
	// Roots have depth 0.
	uint32_t node, depth;
	// How many frames between it and the branch above it were left out.
	uint32_t skipped;
};

struct call_tree {
	// Its ids are indexes of `captions`, and its first layers the query's
	// events. Where it is inverted, a self cost is that of the stacks that
	// end there.
	struct tree tree;
	// What is shown. Each is followed by its branches, the heaviest first.
	VEC(struct branch) branches;
	// The share of the heaviest branch that `most_nodes` left out.
	double heaviest_left_out;
	// It has the query, the events' sums, and how totals were got.
	struct tally *tally;
	struct captions captions;
	// Empty unless the tree is an estimate.
	struct graph graph;

	// By node, how many processes it stands for. It ends at the last that
	// has any.
	u32_vec processes;
	// From code_kinds.
	uint8_t *kinds;
	// How many nodes there are, without those that gather others.
	size_t whole_nodes;

	// The profile without its start-up frames.
	struct profile *view;
	// For each event, the weight whose stacks may lack callers.
	uint64_t incomplete[MOST_EVENTS];
};

// The frames that only lead to main or to a thread's function are left out.
struct call_tree call_tree_of(const struct profile *prof,
			      const struct query *query,
			      const struct tree_shape *shape);
// Chooses the branches anew, by the shape's `least_share` and `most_nodes`.
void call_tree_prune(struct call_tree *tree, const struct tree_shape *shape);
void call_tree_clear(struct call_tree *tree);

// What a node has of the query's event with that index.
struct amount call_tree_amount(const struct call_tree *tree, uint32_t node,
			       size_t which, bool is_total);

// Zero for a node that is no process.
static inline uint32_t call_tree_processes(const struct call_tree *tree,
					   uint32_t node)
{
	return node < tree->processes.len ? tree->processes.at[node] : 0;
}

// Null for TREE_OTHER.
static inline const struct caption *
call_tree_caption(const struct call_tree *tree, uint32_t node)
{
	const uint32_t id = tree->tree.nodes.at[node].id;

	return id == TREE_OTHER ? NULL : &tree->captions.list.at[id];
}
