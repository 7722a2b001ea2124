#include "analysis/tree_prune.h"

#include "model/own_code.h"

// A node passes its cost on if one branch has this much of it.
#define PASSED_ON 0.99
// A tree that has no room for a branch with this share says too little.
#define TELLING_SHARE 0.1

// What is decided about each node.
struct node_plan {
	// Its shown branches form a list, from the lightest.
	uint32_t lightest_branch, heavier_sibling;
	uint32_t heaviest_branch;
	bool is_skipped;
	// The cost of its branches that are not shown.
	struct cost rest;
};

struct pruning {
	struct call_node *nodes;
	size_t count;
	struct node_plan *plans;
	// The heaviest first, and of equals a parent before its branch.
	keyed_index_vec ranked;
};

static void pruning_clear(struct pruning *p)
{
	free(p->plans);
	vec_clear(&p->ranked);
}

static void rank_nodes(struct pruning *p)
{
	for (uint32_t i = 1; i < p->count; i++) {
		struct call_node *node = &p->nodes[i];
		const struct call_node *parent = &p->nodes[node->parent];
		uint32_t *heaviest = &p->plans[node->parent].heaviest_branch;

		// An estimate's rounding may leave a branch the heavier.
		node->total.weight =
			MIN(node->total.weight, parent->total.weight);
		if (!*heaviest ||
		    node->total.weight > p->nodes[*heaviest].total.weight)
			*heaviest = i;
		vec_push(&p->ranked,
			 (struct keyed_index){ ~node->total.weight, i });
	}
	sort_keyed(&p->ranked);
}

static bool is_own(const struct call_node *node, const uint8_t *kinds)
{
	return kinds[node->function] == CODE_OWN;
}

// What leads into a library is worth a line, but not each step inside it; nor
// each level of a recursion. With null `kinds`, no step is worth one.
static bool only_passes_on(const struct pruning *p, const uint8_t *kinds,
			   uint32_t index)
{
	const struct call_node *node = &p->nodes[index];
	const struct call_node *parent = &p->nodes[node->parent];
	const uint32_t branch = p->plans[index].heaviest_branch;

	if (!branch || !node->parent ||
	    (double)p->nodes[branch].total.weight <
		    PASSED_ON * (double)node->total.weight)
		return false;
	return !kinds || node->function == parent->function ||
	       (!is_own(node, kinds) && !is_own(parent, kinds));
}

// Returns how many of the nodes that stay have the weight.
static size_t mark_passing_nodes(struct pruning *p, const uint8_t *kinds,
				 double weight)
{
	size_t heavy = 0;

	for (uint32_t i = 1; i < p->count; i++) {
		p->plans[i].is_skipped = only_passes_on(p, kinds, i);
		heavy += !p->plans[i].is_skipped &&
			 (double)p->nodes[i].total.weight >= weight;
	}
	return heavy;
}

// Own functions are skipped too if they would fill the room.
static void skip_passing_nodes(struct pruning *p, const uint8_t *kinds,
			       size_t room)
{
	const double telling = TELLING_SHARE * (double)p->nodes->total.weight;

	if (mark_passing_nodes(p, kinds, telling) > room)
		mark_passing_nodes(p, NULL, telling);
	for (uint32_t i = 1; i < p->count; i++) {
		struct call_node *node = &p->nodes[i];
		const struct call_node *parent = &p->nodes[node->parent];

		if (!p->plans[node->parent].is_skipped)
			continue;
		node->skipped = parent->skipped + 1;
		node->parent = parent->parent;
	}
}

// Returns the weight of the first node for which there was no room.
static uint64_t choose_nodes(struct pruning *p, double least_weight,
			     size_t room)
{
	for (uint32_t i = 1; i < p->count; i++)
		if (!p->plans[i].is_skipped)
			cost_add(&p->plans[p->nodes[i].parent].rest,
				 &p->nodes[i].total);
	vec_each (ranked, &p->ranked) {
		const struct call_node *node = &p->nodes[ranked->index];
		struct node_plan *plan = &p->plans[ranked->index];
		struct node_plan *parent = &p->plans[node->parent];

		if ((double)node->total.weight < least_weight)
			break;
		if (plan->is_skipped)
			continue;
		if (!room--)
			return node->total.weight;
		cost_subtract(&parent->rest, &node->total);
		plan->heavier_sibling = parent->lightest_branch;
		parent->lightest_branch = (uint32_t)ranked->index;
	}
	return 0;
}

// A node's branches are pushed so that the heaviest comes off first, and what
// gathers the rest comes last.
static void list_nodes(const struct pruning *p, uint64_t least_rest,
		       call_node_vec *listed)
{
	AUTO_VEC call_node_vec pending = { 0 };
	AUTO_VEC u32_vec indexes = { 0 };

	vec_push(&pending, p->nodes[0]);
	vec_push(&indexes, 0);
	while (pending.len) {
		const struct call_node node = pending.at[--pending.len];
		const uint32_t index = indexes.at[--indexes.len];
		const uint32_t parent = (uint32_t)listed->len;
		const uint32_t depth = parent ? node.depth + 1 : 0;

		vec_push(listed, node);
		if (parent && !node.caption)
			continue;

		const struct node_plan *plan = &p->plans[index];

		if (plan->rest.weight > least_rest &&
		    (plan->lightest_branch || !least_rest)) {
			vec_push(&pending,
				 (struct call_node){ .parent = parent,
						     .depth = depth,
						     .self = plan->rest,
						     .total = plan->rest });
			vec_push(&indexes, 0);
		}
		for (uint32_t i = plan->lightest_branch; i;
		     i = p->plans[i].heavier_sibling) {
			vec_push(&pending, p->nodes[i]);
			vec_push(&indexes, i);
			pending.at[pending.len - 1].parent = parent;
			pending.at[pending.len - 1].depth = depth;
		}
	}
}

void tree_prune(struct call_tree *tree, const uint8_t *kinds,
		const struct call_tree_request *request)
{
	const uint64_t whole = tree->tally->events[request->event].total.weight;
	// A branch of exactly the least share must not hang on rounding.
	const double least_weight =
		request->least_share * (double)whole * (1 - 1e-12);
	AUTO_VEC call_node_vec all = tree->nodes;
	SCOPED(pruning_clear)
	struct pruning p = { all.at, all.len,
			     .plans = xcalloc(all.len,
					      sizeof(struct node_plan)) };

	tree->nodes = (call_node_vec){ 0 };
	rank_nodes(&p);
	if (request->most_nodes && p.ranked.len > request->most_nodes)
		skip_passing_nodes(&p, kinds, request->most_nodes);
	tree->heaviest_left_out =
		choose_nodes(&p, least_weight, request->most_nodes ?: SIZE_MAX);
	list_nodes(&p, tree->heaviest_left_out, &tree->nodes);
}
