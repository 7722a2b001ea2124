// Visits a set of stacks as a tree, each shared part once, so that work on
// callers costs as much as the tree and not samples times depth.
#pragma once

#include "model/profile.h"

struct stack_tree;

struct stack_visitor {
	// Inlined frames are visited too. `total` is the cost of all stacks
	// that pass through the frame at this place in the tree.
	void (*enter)(void *context, uint32_t frame, const struct cost *total);
	void (*leave)(void *context, uint32_t frame);
	void *context;
};

// The profile must gain no stacks while the tree lives.
struct stack_tree *stack_tree_new(const struct profile *prof);
void stack_tree_free(struct stack_tree *tree);
DEFINE_AUTO(struct stack_tree, stack_tree_free)

void stack_tree_add(struct stack_tree *tree, uint32_t stack,
		    const struct cost *cost);
// Goes depth first from the roots, and leaves the tree empty for another set.
void stack_tree_walk(struct stack_tree *tree,
		     const struct stack_visitor *visitor);
