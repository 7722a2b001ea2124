// Tarjan's algorithm.
#include "analysis/components.h"

#define SETTLED UINT32_MAX

struct node_visit {
	// When the node was reached, from 1, or SETTLED once it has a
	// component; and the earliest unsettled node that it leads to.
	uint32_t reached, earliest;
	uint32_t next_edge;
};

struct search {
	const struct digraph *graph;
	struct node_visit *visits;
	u32_vec path, unsettled;
	uint32_t clock, components;
};

static void reach(struct search *search, uint32_t node)
{
	search->clock++;
	search->visits[node] =
		(struct node_visit){ search->clock, search->clock,
				     search->graph->first[node] };
	vec_push(&search->path, node);
	vec_push(&search->unsettled, node);
}

static void settle(struct search *search, uint32_t root,
		   uint32_t *component_out, u32_vec *order_out)
{
	uint32_t node = 0;

	do {
		node = search->unsettled.at[--search->unsettled.len];
		search->visits[node].reached = SETTLED;
		component_out[node] = search->components;
		vec_push(order_out, node);
	} while (node != root);
	search->components++;
}

static void search_from(struct search *search, uint32_t start,
			uint32_t *component_out, u32_vec *order_out)
{
	reach(search, start);
	while (search->path.len) {
		const uint32_t node = vec_last(&search->path);
		struct node_visit *visit = &search->visits[node];

		if (visit->next_edge < search->graph->first[node + 1]) {
			const uint32_t target =
				search->graph->targets[visit->next_edge++];

			if (search->visits[target].reached)
				visit->earliest =
					MIN(visit->earliest,
					    search->visits[target].reached);
			else
				reach(search, target);
			continue;
		}
		search->path.len--;
		if (visit->earliest == visit->reached) {
			settle(search, node, component_out, order_out);
		} else {
			struct node_visit *caller =
				&search->visits[vec_last(&search->path)];

			caller->earliest =
				MIN(caller->earliest, visit->earliest);
		}
	}
}

void find_components(const struct digraph *graph, uint32_t *component_out,
		     u32_vec *order_out)
{
	AUTO_FREE struct node_visit *visits =
		xcalloc(graph->nodes, sizeof(*visits));
	struct search search = { .graph = graph, .visits = visits };

	order_out->len = 0;
	for (uint32_t node = 0; node < graph->nodes; node++)
		if (!visits[node].reached)
			search_from(&search, node, component_out, order_out);
	vec_clear(&search.path);
	vec_clear(&search.unsettled);
}
