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
	bool is_mate;
};

struct estimator {
	const struct graph *graph;
	call_node_vec *nodes;
	VEC(struct growing_node) growing;
	// By cycle.
	u32_vec *members;
};

static void estimator_clear(struct estimator *e)
{
	for (uint32_t i = 0; i <= e->graph->calls->cycles; i++)
		vec_clear(&e->members[i]);
	free(e->members);
	vec_clear(&e->growing);
}

// The members of a node's cycle, the heaviest first, or else that node alone.
static u32_vec unit_of(const struct estimator *e, uint32_t *node)
{
	const uint32_t cycle = e->graph->calls->cycle[*node];

	return cycle ? e->members[cycle] : (u32_vec){ node, .len = 1 };
}

static struct cost unit_total(const struct estimator *e, uint32_t node)
{
	const u32_vec unit = unit_of(e, &node);
	struct cost sum = { 0 };

	vec_each (member, &unit)
		cost_add(&sum, &e->graph->nodes[*member].entry->total);
	return sum;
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
	vec_push(e->nodes,
		 (struct call_node){
			 .caption = node->caption,
			 .function = graph_function_of(e->graph, growing.node),
			 .parent = parent,
			 .self = scaled(node->entry->self, growing.part),
			 .total = total,
			 .cycle = e->graph->calls->cycle[growing.node] });
	vec_push(&e->growing, growing);
}

static void add_unit(struct estimator *e, uint32_t parent, uint32_t node,
		     struct cost cost)
{
	const double part = ratio(cost.weight, unit_total(e, node).weight);

	add_node(e, parent, (struct growing_node){ node, .part = part }, cost);
}

static bool enters_unit(const struct estimator *e, const struct call_arc *arc)
{
	return arc->caller != CALLER_UNKNOWN &&
	       callgraph_arc_has_time(e->graph->calls, arc);
}

static void add_callees(struct estimator *e, uint32_t index)
{
	struct growing_node at = e->growing.at[index];
	const u32_vec unit = unit_of(e, &at.node);

	vec_each (arc, &e->graph->nodes[at.node].callees)
		if (enters_unit(e, *arc))
			add_unit(e, index, (*arc)->callee,
				 scaled((*arc)->cost, at.part));
	vec_each (mate, &unit)
		if (!at.is_mate && *mate != at.node)
			add_node(e, index,
				 (struct growing_node){ *mate, at.part, true },
				 scaled(e->graph->nodes[*mate].entry->total,
					at.part));
}

static void add_callers(struct estimator *e, uint32_t index)
{
	struct growing_node at = e->growing.at[index];
	const u32_vec unit = unit_of(e, &at.node);

	vec_each (member, &unit)
		vec_each (arc, &e->graph->nodes[*member].callers)
			if (enters_unit(e, *arc))
				add_unit(e, index, (*arc)->caller,
					 scaled((*arc)->cost, at.part));
}

// The part of a unit's cost that no known caller accounts for.
static double uncalled_part(const struct estimator *e, uint32_t node)
{
	const u32_vec unit = unit_of(e, &node);
	uint64_t known = 0, unknown = 0;

	vec_each (member, &unit)
		vec_each (arc, &e->graph->nodes[*member].callers)
			if (enters_unit(e, *arc))
				known += (*arc)->cost.calls;
			else if ((*arc)->caller == CALLER_UNKNOWN)
				unknown += (*arc)->cost.calls;
	return known ? ratio(unknown, known + unknown) : 1;
}

static void add_roots(struct estimator *e,
		      const struct call_tree_request *request)
{
	vec_each (node, &e->graph->order) {
		if (request->wanted) {
			if (request->wanted[graph_function_of(e->graph, *node)])
				add_unit(e, 0, *node, unit_total(e, *node));
		} else if (request->inverted) {
			add_unit(e, 0, *node,
				 e->graph->nodes[*node].entry->self);
		} else if (*unit_of(e, node).at == *node) {
			add_unit(e, 0, *node,
				 scaled(unit_total(e, *node),
					uncalled_part(e, *node)));
		}
	}
}

void tree_estimate(const struct graph *graph,
		   const struct call_tree_request *request,
		   call_node_vec *nodes)
{
	const uint64_t whole =
		graph->calls->tally->events[request->event].total.weight;
	SCOPED(estimator_clear)
	struct estimator e = { graph, nodes,
			       .members = xcalloc(graph->calls->cycles + 1U,
						  sizeof(u32_vec)) };

	vec_each (node, &graph->order)
		vec_push(&e.members[graph->calls->cycle[*node]], *node);
	vec_extend(&e.growing, 1);
	add_roots(&e, request);
	for (uint32_t i = 1; i < nodes->len && nodes->len < MOST_NODES; i++) {
		if (ratio(nodes->at[i].total.weight, whole) < LEAST_SHARE)
			continue;
		if (request->inverted)
			add_callers(&e, i);
		else
			add_callees(&e, i);
	}
	vec_each (node, nodes)
		if (!node->parent && node != nodes->at)
			cost_add(&nodes->at->total, &node->total);
}
