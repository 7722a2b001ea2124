// The one kind of tree: call paths, with costs in layers. A layer is an event,
// a side of a comparison, or the part of an event that is waiting or in doubt.
#pragma once

#include "analysis/query.h"

#define TREE_LAYERS (2 * (size_t)MOST_EVENTS)

struct tree_node {
	// What `id` stands for is up to the tree's maker.
	uint32_t parent, id;

	// Not part of the key.
	uint32_t depth;
};

struct node_cost {
	struct cost self, total;
};

// All zeros is an empty one.
struct tree {
	// The first is the whole, and a node comes after its parent.
	TABLE(struct tree_node) nodes;
	// Each is indexed by node, and ends at the last that has a cost.
	VEC(struct node_cost) layers[TREE_LAYERS];
};

void tree_clear(struct tree *tree);

// Adds the paths of an event's rows, but not their costs. Returns the node at
// which each row ends, or zero for one that is not taken, for the caller to
// free.
uint32_t *tree_add_paths(struct tree *tree, const struct profile *prof,
			 uint32_t event, const uint32_t *id_of_function);
// Adds a node even if it has a sibling of that id.
uint32_t tree_add_node(struct tree *tree, uint32_t parent, uint32_t id);

// To be changed; it is good until the next call.
static inline struct node_cost *tree_cost_at(struct tree *tree, size_t layer,
					     size_t node)
{
	vec_extend(&tree->layers[layer], node + 1);
	return &tree->layers[layer].at[node];
}

static inline const struct node_cost *tree_cost(const struct tree *tree,
						size_t layer, size_t node)
{
	static const struct node_cost none;

	return node < tree->layers[layer].len ? &tree->layers[layer].at[node]
					      : &none;
}

// Finds the totals, once all self costs are there.
void tree_sum(struct tree *tree);
