// A call tree from counted calls, as if every call of a function cost the same.
#pragma once

#include "analysis/call_tree.h"

// Appends nodes with their totals, each after its parent, to a list that has
// only the top one. The graph must be an estimate. A cycle counts as one
// function: its other members are branches of the one that was entered.
void tree_estimate(const struct graph *graph,
		   const struct call_tree_request *request,
		   call_node_vec *nodes);
