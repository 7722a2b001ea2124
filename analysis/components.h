// The strongly connected components of a directed graph.
#pragma once

#include "base/vec.h"

// Node n has edges to targets[first[n]] up to targets[first[n + 1]].
struct digraph {
	uint32_t nodes;
	const uint32_t *first, *targets;
};

// Gives each node its component's number, from 0, and lists the nodes by that
// number. No edge leads to a higher one. Depth costs no stack.
void find_components(const struct digraph *graph, uint32_t *component_out,
		     u32_vec *order_out);
