// The call graph of an event, ordered for whatever lists or draws it.
#pragma once

#include "analysis/callgraph.h"
#include "analysis/captions.h"

// Some of a graph's arcs.
struct arc_list {
	const struct call_arc **at;
	size_t len;
};

struct graph_node {
	const char *caption;
	const struct tally_entry *entry;
	// Its place in the graph's order.
	uint32_t rank;
	// Heaviest first. Arcs from CALLER_UNKNOWN are among the callers.
	struct arc_list callers, callees;
};

struct graph {
	struct callgraph *calls;
	struct captions captions;
	// Indexed like the tally's entries.
	struct graph_node *nodes;
	uint32_t *node_of_function;
	// The nodes that hold anything, heaviest first: by total weight, and by
	// self weight.
	u32_vec order, by_self;
	// Every arc: by weight, then by calls, then by the ranks of its ends.
	struct arc_list arcs;
	bool is_estimated;
};

struct graph graph_of(const struct profile *prof, uint32_t event,
		      enum naming naming);
void graph_clear(struct graph *graph);

static inline uint32_t graph_node_of(const struct graph *graph, uint32_t frame)
{
	const struct profile *prof = graph->calls->tally->prof;

	return graph->node_of_function[prof->frames.at[frame].function];
}

static inline uint32_t graph_function_of(const struct graph *graph,
					 uint32_t node)
{
	const struct profile *prof = graph->calls->tally->prof;

	return prof->frames.at[graph->nodes[node].entry->frame].function;
}

// With callees, where that is known.
static inline uint64_t graph_total(const struct graph_node *node)
{
	return MAX(node->entry->total.weight, node->entry->self.weight);
}
