// Chooses and orders the nodes of a call tree.
#pragma once

#include "analysis/call_tree.h"

// Fills `branches`, and adds the nodes that gather the rest. `kinds` is from
// code_kinds.
void tree_prune(struct call_tree *tree, const uint8_t *kinds,
		const struct tree_shape *shape);
