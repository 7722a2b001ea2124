#include "analysis/graph.h"

#include "base/together.h"

static void rank_nodes(struct graph *graph)
{
	struct graph_node *nodes = graph->nodes;
	AUTO_VEC u32_vec ranked = { 0 };
	AUTO_VEC keyed_index_vec list = { 0 };

	tally_rank_all(graph->calls->tally, true, &ranked);
	// Of equal totals, the caller is likely to have less of its own.
	vec_each (index, &ranked) {
		const struct graph_node *node = &nodes[*index];

		if (graph_total(node) || node->entry->self.calls ||
		    node->callers.len || node->callees.len)
			vec_push(&list,
				 (struct keyed_index){ node->entry->self.weight,
						       *index });
	}
	sort_keyed(&list);
	vec_each (item, &list)
		item->key = ~graph_total(&nodes[item->index]);
	sort_keyed(&list);
	vec_each (item, &list) {
		nodes[item->index].rank = (uint32_t)graph->order.len;
		vec_push(&graph->order, (uint32_t)item->index);
		item->key = ~nodes[item->index].entry->self.weight;
	}
	sort_keyed(&list);
	vec_each (item, &list)
		vec_push(&graph->by_self, (uint32_t)item->index);
}

static void rank_arcs(struct graph *graph)
{
	const struct call_arc *arcs = graph->calls->arcs.at;
	AUTO_VEC keyed_index_vec list = { 0 };

	vec_reserve(&list, graph->calls->arcs.len);
	for (uint32_t i = 0; i < graph->calls->arcs.len; i++) {
		const uint64_t caller =
			arcs[i].caller == CALLER_UNKNOWN
				? graph->order.len
				: graph->nodes[arcs[i].caller].rank;

		vec_push(&list,
			 (struct keyed_index){
				 caller << 32 |
					 graph->nodes[arcs[i].callee].rank,
				 i });
	}
	sort_keyed(&list);
	vec_each (item, &list)
		item->key = ~arcs[item->index].cost.calls;
	sort_keyed(&list);
	vec_each (item, &list)
		item->key = ~arcs[item->index].cost.weight;
	sort_keyed(&list);
	// The nodes' lists follow in the same block.
	graph->arcs.at = xcalloc(3 * list.len, sizeof(*graph->arcs.at));
	vec_each (item, &list)
		graph->arcs.at[graph->arcs.len++] = &arcs[item->index];
}

// Gives a list whose length was counted its room, and leaves it empty.
static void give_room(struct arc_list *list, const struct call_arc ***room)
{
	list->at = *room;
	*room += list->len;
	list->len = 0;
}

static void list_arcs_of_nodes(struct graph *graph)
{
	const struct call_arc **room = graph->arcs.at + graph->arcs.len;

	vec_each (index, &graph->order) {
		give_room(&graph->nodes[*index].callers, &room);
		give_room(&graph->nodes[*index].callees, &room);
	}
	vec_each (arc, &graph->arcs) {
		struct arc_list *list = &graph->nodes[(*arc)->callee].callers;

		list->at[list->len++] = *arc;
		if ((*arc)->caller == CALLER_UNKNOWN)
			continue;
		list = &graph->nodes[(*arc)->caller].callees;
		list->at[list->len++] = *arc;
	}
}

struct graph_work {
	const struct profile *prof;
	uint32_t event;
	enum naming naming;
	struct graph *graph;
};

static void find_calls(void *context)
{
	const struct graph_work *work = context;

	work->graph->calls =
		callgraph_new(work->prof, work->event, KEY_FUNCTION);
}

static void write_captions(void *context)
{
	const struct graph_work *work = context;

	work->graph->captions = captions_of(work->prof, work->naming);
}

struct graph graph_of(const struct profile *prof, uint32_t event,
		      enum naming naming)
{
	struct graph graph = { 0 };
	struct graph_work work = { prof, event, naming, &graph };

	run_together(prof->functions.len, (struct task){ find_calls, &work },
		     (struct task){ write_captions, &work });

	const struct tally *tally = graph.calls->tally;

	graph.is_estimated = tally->totals == TOTALS_ESTIMATED;
	graph.nodes = xcalloc(tally->entries.len + 1, sizeof(*graph.nodes));
	graph.node_of_function = xcalloc(prof->functions.len, sizeof(uint32_t));
	for (uint32_t i = 0; i < tally->entries.len; i++) {
		const uint32_t frame = tally->entries.at[i].frame;

		graph.nodes[i].entry = &tally->entries.at[i];
		graph.nodes[i].caption =
			caption_text_of_frame(&graph.captions, prof, frame);
		graph.node_of_function[prof->frames.at[frame].function] = i;
	}
	vec_each (arc, &graph.calls->arcs) {
		graph.nodes[arc->callee].callers.len++;
		if (arc->caller != CALLER_UNKNOWN)
			graph.nodes[arc->caller].callees.len++;
	}
	rank_nodes(&graph);
	rank_arcs(&graph);
	list_arcs_of_nodes(&graph);
	return graph;
}

void graph_clear(struct graph *graph)
{
	vec_clear(&graph->arcs);
	vec_clear(&graph->order);
	vec_clear(&graph->by_self);
	free(TAKE(graph->nodes));
	free(TAKE(graph->node_of_function));
	captions_clear(&graph->captions);
	callgraph_free(TAKE(graph->calls));
}
