// Visits a set of stacks as a tree, each shared part once, so that work on
// callers costs as much as the tree and not samples times depth.
#pragma once

#include "model/profile.h"

struct stack_tree;

// Sums something that a frame stands for, such as its function or the call that
// led to it, once for each stack that holds it, however often it recurs there.
// Inlined frames are visited too, and a root's caller is 0.
struct stack_visitor {
	// A small index for that thing, or TABLE_NONE.
	uint32_t (*identify)(void *context, uint32_t caller, uint32_t frame);
	// `total` is the cost of all stacks that pass through the frame here.
	void (*add)(void *context, uint32_t index, uint32_t caller,
		    const struct cost *total);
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
