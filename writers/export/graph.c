#include "writers/export/graph.h"

static int heaviest_node_first(const void *a, const void *b, void *context)
{
	const struct graph_node *nodes = context;
	const struct graph_node *x = &nodes[*(const uint32_t *)a];
	const struct graph_node *y = &nodes[*(const uint32_t *)b];

	if (graph_total(x) != graph_total(y))
		return COMPARE(graph_total(y), graph_total(x));
	// Of equal totals, the caller is likely to have less of its own.
	if (x->entry->self.weight != y->entry->self.weight)
		return COMPARE(x->entry->self.weight, y->entry->self.weight);

	const int order = strcmp(x->label, y->label);

	return order ? order : COMPARE(x, y);
}

static uint32_t rank_of(const struct graph_node *nodes, uint32_t node)
{
	return node == CALLER_UNKNOWN ? UINT32_MAX : nodes[node].rank;
}

static int heaviest_arc_first(const void *a, const void *b, void *context)
{
	const struct call_arc *x = *(const struct call_arc *const *)a;
	const struct call_arc *y = *(const struct call_arc *const *)b;

	if (x->cost.weight != y->cost.weight)
		return COMPARE(y->cost.weight, x->cost.weight);
	if (x->cost.calls != y->cost.calls)
		return COMPARE(y->cost.calls, x->cost.calls);
	if (x->caller != y->caller)
		return COMPARE(rank_of(context, x->caller),
			       rank_of(context, y->caller));
	return COMPARE(rank_of(context, x->callee),
		       rank_of(context, y->callee));
}

void graph_sort_arcs(const struct graph *graph, struct arc_list *arcs)
{
	vec_sort(arcs, heaviest_arc_first, graph->nodes);
}

static int most_self_first(const void *a, const void *b, void *context)
{
	const struct graph_node *nodes = context;
	const struct graph_node *x = &nodes[*(const uint32_t *)a];
	const struct graph_node *y = &nodes[*(const uint32_t *)b];

	return x->entry->self.weight != y->entry->self.weight
		       ? COMPARE(y->entry->self.weight, x->entry->self.weight)
		       : COMPARE(x->rank, y->rank);
}

struct graph graph_of(const struct export_job *job)
{
	struct graph graph = {
		.calls = callgraph_new(job->prof, job->event, KEY_FUNCTION),
		.labels = labels_of(job->prof, NAMING_DISTINCT),
	};
	const struct tally *tally = graph.calls->tally;

	graph.is_estimated = tally->totals == TOTALS_ESTIMATED;
	graph.nodes = xcalloc(tally->entries.len + 1, sizeof(*graph.nodes));
	graph.node_of_function =
		xcalloc(job->prof->functions.len, sizeof(uint32_t));
	vec_each (arc, &graph.calls->arcs) {
		vec_push(&graph.nodes[arc->callee].callers, arc);
		if (arc->caller != CALLER_UNKNOWN)
			vec_push(&graph.nodes[arc->caller].callees, arc);
	}
	for (uint32_t i = 0; i < tally->entries.len; i++) {
		struct graph_node *node = &graph.nodes[i];

		node->entry = &tally->entries.at[i];
		graph.node_of_function[job->prof->frames.at[node->entry->frame]
					       .function] = i;
		node->label = label_text_of_frame(&graph.labels, job->prof,
						  node->entry->frame);
		if (graph_total(node) || node->entry->self.calls ||
		    node->callers.len || node->callees.len)
			vec_push(&graph.order, i);
	}
	vec_sort(&graph.order, heaviest_node_first, graph.nodes);
	for (uint32_t i = 0; i < graph.order.len; i++)
		graph.nodes[graph.order.at[i]].rank = i;
	vec_each (index, &graph.order) {
		struct graph_node *node = &graph.nodes[*index];

		graph_sort_arcs(&graph, &node->callers);
		graph_sort_arcs(&graph, &node->callees);
		vec_push(&graph.by_self, *index);
	}
	vec_sort(&graph.by_self, most_self_first, graph.nodes);
	return graph;
}

void graph_clear(struct graph *graph)
{
	vec_each (index, &graph->order) {
		vec_clear(&graph->nodes[*index].callers);
		vec_clear(&graph->nodes[*index].callees);
	}
	vec_clear(&graph->order);
	vec_clear(&graph->by_self);
	free(TAKE(graph->nodes));
	free(TAKE(graph->node_of_function));
	labels_clear(&graph->labels);
	callgraph_free(TAKE(graph->calls));
}
