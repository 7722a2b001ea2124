// Chooses and orders the nodes of a call tree.
#pragma once

#include "analysis/call_tree.h"

// The nodes come with their totals, each after its parent, and are left as
// struct call_tree says. `kinds` is from code_kinds.
void tree_prune(struct call_tree *tree, const uint8_t *kinds,
		const struct call_tree_request *request);
