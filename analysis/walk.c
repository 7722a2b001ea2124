#include "analysis/walk.h"

struct stack_node {
	struct cost cost;
	uint32_t first_child, next_sibling;
};

struct stack_tree {
	const struct profile *prof;
	// Both are indexed by stack.
	struct stack_node *nodes;
	bool *is_member;
	u32_vec members;
	u32_vec inlined;
	// What the frames from the root on stand for, and how often each index
	// is among them.
	u32_vec path, times_on_path;
};

struct stack_tree *stack_tree_new(const struct profile *prof)
{
	struct stack_tree *tree = xcalloc(1, sizeof(*tree));

	tree->prof = prof;
	tree->nodes = xcalloc(prof->stacks.len, sizeof(*tree->nodes));
	tree->is_member = xcalloc(prof->stacks.len, sizeof(*tree->is_member));
	return tree;
}

void stack_tree_free(struct stack_tree *tree)
{
	if (!tree)
		return;
	free(tree->nodes);
	free(tree->is_member);
	vec_clear(&tree->members);
	vec_clear(&tree->inlined);
	vec_clear(&tree->path);
	vec_clear(&tree->times_on_path);
	free(tree);
}

void stack_tree_add(struct stack_tree *tree, uint32_t stack,
		    const struct cost *cost)
{
	const size_t first_new = tree->members.len;

	cost_add(&tree->nodes[stack].cost, cost);
	for (; stack && !tree->is_member[stack];
	     stack = tree->prof->stacks.at[stack].caller) {
		tree->is_member[stack] = true;
		vec_push(&tree->members, stack);
	}
	// Turned round, every member follows its caller.
	for (size_t i = first_new, j = tree->members.len; i + 1 < j; i++, j--) {
		const uint32_t member = tree->members.at[i];

		tree->members.at[i] = tree->members.at[j - 1];
		tree->members.at[j - 1] = member;
	}
}

static void link_and_sum(struct stack_tree *tree)
{
	while (tree->members.len) {
		const uint32_t stack = tree->members.at[--tree->members.len];
		struct stack_node *node = &tree->nodes[stack];
		struct stack_node *caller =
			&tree->nodes[tree->prof->stacks.at[stack].caller];

		cost_add(&caller->cost, &node->cost);
		node->next_sibling = caller->first_child;
		caller->first_child = stack;
		tree->is_member[stack] = false;
	}
}

static void enter(struct stack_tree *tree, uint32_t stack,
		  const struct stack_visitor *visitor)
{
	const struct profile *prof = tree->prof;
	uint32_t caller =
		stack_location(prof, prof->stacks.at[stack].caller)->frame;

	frame_each (frame, prof, stack_location(prof, stack)->frame)
		vec_push(&tree->inlined, frame);
	while (tree->inlined.len) {
		const uint32_t frame = tree->inlined.at[--tree->inlined.len];
		const uint32_t index =
			visitor->identify(visitor->context, caller, frame);

		vec_push(&tree->path, index);
		if (index != TABLE_NONE) {
			vec_extend(&tree->times_on_path, (size_t)index + 1);
			if (!tree->times_on_path.at[index]++)
				visitor->add(visitor->context, index, caller,
					     &tree->nodes[stack].cost);
		}
		caller = frame;
	}
}

// Returns the next stack that has the same caller, or 0.
static uint32_t leave(struct stack_tree *tree, uint32_t stack)
{
	const uint32_t sibling = tree->nodes[stack].next_sibling;

	frame_each (frame, tree->prof,
		    stack_location(tree->prof, stack)->frame) {
		const uint32_t index = tree->path.at[--tree->path.len];

		if (index != TABLE_NONE)
			tree->times_on_path.at[index]--;
	}
	tree->nodes[stack] = (struct stack_node){ 0 };
	return sibling;
}

void stack_tree_walk(struct stack_tree *tree,
		     const struct stack_visitor *visitor)
{
	link_and_sum(tree);

	uint32_t stack = 0;
	uint32_t next = tree->nodes[0].first_child;

	while (next || stack) {
		if (next) {
			stack = next;
			enter(tree, stack, visitor);
			next = tree->nodes[stack].first_child;
		} else {
			next = leave(tree, stack);
			stack = tree->prof->stacks.at[stack].caller;
		}
	}
	tree->nodes[0] = (struct stack_node){ 0 };
}
