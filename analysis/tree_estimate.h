// A call tree from counted calls, as if every call of a function cost the same.
#pragma once

#include "analysis/call_tree.h"

// Fills the empty tree's first layer from its graph, which is not of stacks.
// A cycle counts as one function: its other members are branches of the one
// that was entered.
void tree_estimate(struct call_tree *tree, const struct tree_shape *shape);
