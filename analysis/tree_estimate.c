#include "analysis/tree_estimate.h"

// A graph can have a vast number of paths, so these are not followed.
#define LEAST_SHARE 0.0001
#define MOST_NODES 200000

// What goes with each node until its branches have been added.
struct growing_node {
	uint32_t node;
	// Its part of all that the function, or its cycle, cost.
	double part;
	// It stands below the member of its cycle that was entered.
	bool is_in_cycle;
};

// The members of a cycle, or else one function.
struct unit {
	// The heaviest first.
	u32_vec members;
	struct cost total;
	// The arcs that bring it time from outside.
	VEC(const struct call_arc *) entries;
	uint64_t unknown_calls;
};

struct estimator {
	const struct graph *graph;
	struct call_tree *out;
	VEC(struct growing_node) growing;
	// By cycle, and after those by node.
	VEC(struct unit) units;
};

static void estimator_clear(struct estimator *e)
{
	vec_each (unit, &e->units) {
		vec_clear(&unit->members);
		vec_clear(&unit->entries);
	}
	vec_clear(&e->units);
	vec_clear(&e->growing);
}

static struct unit *unit_of(const struct estimator *e, uint32_t node)
{
	const struct callgraph *calls = e->graph->calls;

	return &e->units.at[calls->cycle[node] ?: calls->cycles + 1 + node];
}

static bool enters_unit(const struct estimator *e, const struct call_arc *arc)
{
	return arc->caller != CALLER_UNKNOWN &&
	       unit_of(e, arc->caller) != unit_of(e, arc->callee);
}

// A member's part of its unit: its own cost, and that of its calls out of it.
static struct cost member_total(const struct estimator *e, uint32_t index)
{
	const struct graph_node *node = &e->graph->nodes[index];
	struct cost total = node->entry->self;

	if (!callgraph_is_stated(e->graph->calls))
		return node->entry->total;
	vec_each (arc, &node->callees)
		if (enters_unit(e, *arc))
			cost_add(&total, &(*arc)->cost);
	return total;
}

static void gather_units(struct estimator *e)
{
	const struct callgraph *calls = e->graph->calls;

	vec_extend(&e->units, calls->cycles + 1 + calls->tally->entries.len);
	vec_each (node, &e->graph->order) {
		struct unit *unit = unit_of(e, *node);
		const struct cost total = member_total(e, *node);

		vec_push(&unit->members, *node);
		cost_add(&unit->total, &total);
		vec_each (arc, &e->graph->nodes[*node].callers)
			if (enters_unit(e, *arc))
				vec_push(&unit->entries, *arc);
			else if ((*arc)->caller == CALLER_UNKNOWN)
				unit->unknown_calls += (*arc)->cost.calls;
	}
}

static struct cost scaled(struct cost cost, double part)
{
	return (struct cost){
		.samples = round_to_u64((double)cost.samples * part),
		.weight = round_to_u64((double)cost.weight * part),
	};
}

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static void add_node(struct estimator *e, uint32_t parent,
		     struct growing_node growing, struct cost total)
{
	const struct graph_node *node = &e->graph->nodes[growing.node];

	if (!total.weight)
		return;

	struct tree *tree = &e->out->tree;
	const uint32_t function = graph_function_of(e->graph, growing.node);
	const uint32_t index = tree_add_node(
		tree, parent, e->out->captions.of_function[function]);
	struct cost *above = &tree_cost_at(tree, 0, parent)->total;

	// Rounding may leave a branch heavier than its parent.
	if (parent)
		total.weight = MIN(total.weight, above->weight);
	else
		cost_add(above, &total);
	*tree_cost_at(tree, 0, index) =
		(struct node_cost){ scaled(node->entry->self, growing.part),
				    total };
	vec_push(&e->growing, growing);
}

static void add_unit(struct estimator *e, uint32_t parent, uint32_t node,
		     struct cost cost)
{
	const double part = ratio(cost.weight, unit_of(e, node)->total.weight);

	add_node(e, parent, (struct growing_node){ node, .part = part }, cost);
}

static void add_callees(struct estimator *e, uint32_t index)
{
	const struct growing_node at = e->growing.at[index];

	vec_each (arc, &e->graph->nodes[at.node].callees)
		if (enters_unit(e, *arc))
			add_unit(e, index, (*arc)->callee,
				 scaled((*arc)->cost, at.part));
	if (at.is_in_cycle)
		return;
	vec_each (member, &unit_of(e, at.node)->members)
		if (*member != at.node)
			add_node(
				e, index,
				(struct growing_node){ *member, at.part, true },
				scaled(member_total(e, *member), at.part));
}

static void add_callers(struct estimator *e, uint32_t index)
{
	const struct growing_node at = e->growing.at[index];

	vec_each (arc, &unit_of(e, at.node)->entries)
		add_unit(e, index, (*arc)->caller,
			 scaled((*arc)->cost, at.part));
}

// The part of a unit's cost that no known caller accounts for.
static double uncalled_part(const struct estimator *e, const struct unit *unit)
{
	struct cost entered = { 0 };

	vec_each (arc, &unit->entries)
		cost_add(&entered, &(*arc)->cost);

	const uint64_t known = entered.calls;

	if (callgraph_is_stated(e->graph->calls))
		return 1 - MIN(ratio(entered.weight, unit->total.weight), 1);
	return known ? ratio(unit->unknown_calls, known + unit->unknown_calls)
		     : 1;
}

static void add_roots(struct estimator *e, const struct tree_shape *shape)
{
	vec_each (node, &e->graph->order) {
		const struct unit *unit = unit_of(e, *node);

		if (shape->wanted) {
			if (shape->wanted[graph_function_of(e->graph, *node)])
				add_unit(e, 0, *node, unit->total);
		} else if (shape->inverted) {
			add_unit(e, 0, *node,
				 e->graph->nodes[*node].entry->self);
		} else if (*unit->members.at == *node) {
			add_unit(e, 0, *node,
				 scaled(unit->total, uncalled_part(e, unit)));
		}
	}
}

void tree_estimate(struct call_tree *tree, const struct tree_shape *shape)
{
	const uint64_t whole =
		tree->tally->events[tree->tally->query.event].total.weight;
	SCOPED(estimator_clear)
	struct estimator e = { .graph = &tree->graph, .out = tree };

	gather_units(&e);
	vec_extend(&e.growing, 1);
	tree_add_node(&tree->tree, TABLE_NONE, 0);
	add_roots(&e, shape);
	for (uint32_t i = 1; i < e.growing.len && e.growing.len < MOST_NODES;
	     i++) {
		if (ratio(tree_cost(&tree->tree, 0, i)->total.weight, whole) <
		    LEAST_SHARE)
			continue;
		if (shape->inverted)
			add_callers(&e, i);
		else
			add_callees(&e, i);
	}
}
