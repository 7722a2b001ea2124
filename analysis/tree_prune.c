// Chooses and orders the nodes of a call tree.
#include "analysis/call_tree.h"
#include "model/own_code.h"

// A node passes its cost on if one branch has this much of it.
#define PASSED_ON 0.99
// A tree that has no room for a branch with this share says too little.
#define TELLING_SHARE 0.1

// What is decided about each node.
struct node_plan {
	// The greatest share that it has of any event.
	double share;
	// The nearest node above it that is not skipped, and how many are.
	uint32_t parent, skipped;
	// Its shown branches form a list, from the lightest.
	uint32_t lightest_branch, heavier_sibling;
	// The branch with the greatest share, and the node that gathers those
	// that are not shown.
	uint32_t main_branch, other;
	bool is_skipped, is_shown;
};

struct pruning {
	struct call_tree *out;
	struct tree *tree;
	// Of the nodes before any was added.
	size_t count;
	struct node_plan *plans;
};

static double share_in(const struct pruning *p, size_t which, uint32_t node)
{
	const struct tally *tally = p->out->tally;
	const uint64_t whole =
		tally->events[tally->query.events[which]].total.weight;

	return (double)tree_cost(p->tree, which, node)->total.weight /
	       (double)MAX(whole, 1U);
}

static double greatest_share(const struct pruning *p, uint32_t node)
{
	double share = 0;

	for (size_t i = 0; i < query_event_count(&p->out->tally->query); i++)
		share = MAX(share, share_in(p, i, node));
	return share;
}

static void weigh_nodes(struct pruning *p)
{
	p->plans[0] =
		(struct node_plan){ greatest_share(p, 0), .is_shown = true };
	for (uint32_t i = 1; i < p->count; i++) {
		struct node_plan *plan = &p->plans[i];

		plan->parent = p->tree->nodes.at[i].parent;
		plan->share = greatest_share(p, i);

		uint32_t *rival = &p->plans[plan->parent].main_branch;

		if (!*rival || plan->share > p->plans[*rival].share)
			*rival = i;
	}
}

// What leads into a library is worth a line, but not each step inside it; nor
// each level of a recursion. With null `kinds`, no step is worth one.
static bool only_passes_on(const struct pruning *p, const uint8_t *kinds,
			   uint32_t node)
{
	const struct node_plan *plan = &p->plans[node];

	if (!plan->main_branch || !plan->parent)
		return false;
	for (size_t i = 0; i < query_event_count(&p->out->tally->query); i++)
		if (share_in(p, i, plan->main_branch) <
		    PASSED_ON * share_in(p, i, node))
			return false;

	const uint32_t function = call_tree_caption(p->out, node)->function;
	const uint32_t caller =
		call_tree_caption(p->out, plan->parent)->function;

	if (kinds && call_tree_caption(p->out, node)->kind == FRAME_KEY)
		return false;
	return !kinds || function == caller ||
	       (kinds[function] != CODE_OWN && kinds[caller] != CODE_OWN);
}

// Returns how many of the nodes that stay have a telling share.
static size_t mark_passing_nodes(struct pruning *p, const uint8_t *kinds)
{
	size_t telling = 0;

	for (uint32_t i = 1; i < p->count; i++) {
		p->plans[i].is_skipped = only_passes_on(p, kinds, i);
		telling += !p->plans[i].is_skipped &&
			   p->plans[i].share >= TELLING_SHARE * p->plans->share;
	}
	return telling;
}

// Own functions are skipped too if they would fill the room.
static void skip_passing_nodes(struct pruning *p, const uint8_t *kinds,
			       size_t room)
{
	if (mark_passing_nodes(p, kinds) > room)
		mark_passing_nodes(p, NULL);
	for (uint32_t i = 1; i < p->count; i++) {
		struct node_plan *plan = &p->plans[i];
		const struct node_plan *parent = &p->plans[plan->parent];

		if (parent->is_skipped) {
			plan->skipped = parent->skipped + 1;
			plan->parent = parent->parent;
		}
	}
}

// Returns the share of the first node for which there was no room.
static double choose_nodes(struct pruning *p, double least_share, size_t room)
{
	AUTO_VEC keyed_index_vec ranked = { 0 };

	// Of equals, a parent stays before its branch.
	for (uint32_t i = 1; i < p->count; i++)
		if (!p->plans[i].is_skipped && p->plans[i].share >= least_share)
			vec_push(&ranked,
				 (struct keyed_index){
					 ~round_to_u64(0x1p52 *
						       p->plans[i].share),
					 i });
	sort_keyed(&ranked);

	const double left_out =
		ranked.len > room ? p->plans[ranked.at[room].index].share : 0;

	ranked.len = MIN(ranked.len, room);
	vec_each (item, &ranked)
		item->key = ~tree_cost(p->tree, 0, item->index)->total.weight;
	sort_keyed(&ranked);
	vec_each (item, &ranked) {
		struct node_plan *plan = &p->plans[item->index];

		plan->is_shown = true;
		plan->heavier_sibling = p->plans[plan->parent].lightest_branch;
		p->plans[plan->parent].lightest_branch = (uint32_t)item->index;
	}
	return left_out;
}

static void gather_the_rest(struct pruning *p)
{
	for (uint32_t i = 1; i < p->count; i++) {
		const struct node_plan *plan = &p->plans[i];
		struct node_plan *parent = &p->plans[plan->parent];

		if (plan->is_skipped || plan->is_shown || !parent->is_shown)
			continue;
		if (!parent->other)
			parent->other = tree_add_node(p->tree, plan->parent,
						      TREE_OTHER);
		for (size_t layer = 0; layer < TREE_LAYERS; layer++) {
			const struct cost cost =
				tree_cost(p->tree, layer, i)->total;

			if (!cost.weight)
				continue;

			struct node_cost *sum =
				tree_cost_at(p->tree, layer, parent->other);

			cost_add(&sum->total, &cost);
			sum->self = sum->total;
		}
	}
}

// A node's branches are pushed so that the heaviest comes off first, and what
// gathers the rest comes last.
static void list_branches(const struct pruning *p, double least_rest)
{
	AUTO_VEC VEC(struct branch) pending = { 0 };

	vec_push(&pending, (struct branch){ 0 });
	while (pending.len) {
		const struct branch at = pending.at[--pending.len];
		const uint32_t depth = at.node ? at.depth + 1 : 0;

		if (at.node)
			vec_push(&p->out->branches, at);
		if (at.node >= p->count)
			continue;

		const struct node_plan *plan = &p->plans[at.node];

		if (plan->other &&
		    (least_rest <= 0 ||
		     (plan->lightest_branch &&
		      greatest_share(p, plan->other) > least_rest)))
			vec_push(&pending,
				 (struct branch){ plan->other, depth, 0 });
		for (uint32_t i = plan->lightest_branch; i;
		     i = p->plans[i].heavier_sibling)
			vec_push(&pending,
				 (struct branch){ i, depth,
						  p->plans[i].skipped });
	}
}

void call_tree_prune(struct call_tree *tree, const struct tree_shape *shape)
{
	const size_t count = tree->whole_nodes;
	AUTO_FREE struct node_plan *plans = xcalloc(count, sizeof(*plans));
	struct pruning p = { tree, &tree->tree, count, plans };

	tree->branches.len = 0;
	tree->tree.nodes.len = count;
	for (size_t layer = 0; layer < TREE_LAYERS; layer++)
		tree->tree.layers[layer].len =
			MIN(tree->tree.layers[layer].len, count);
	weigh_nodes(&p);
	if (shape->most_nodes && count - 1 > shape->most_nodes)
		skip_passing_nodes(&p, tree->kinds, shape->most_nodes);
	// A branch of exactly the least share must not hang on rounding.
	tree->heaviest_left_out =
		choose_nodes(&p, shape->least_share * (1 - 1e-12),
			     shape->most_nodes ?: SIZE_MAX);
	gather_the_rest(&p);
	list_branches(&p, tree->heaviest_left_out);
}
