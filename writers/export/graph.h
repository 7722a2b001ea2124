// The call graph of the event, ordered for the formats that list or draw it.
#pragma once

#include "analysis/callgraph.h"
#include "writers/export/captions.h"
#include "writers/export/export.h"

// Some of a graph's arcs.
struct arc_list {
	const struct call_arc **at;
	size_t len, cap;
};

struct graph_node {
	const char *label;
	const struct tally_entry *entry;
	// Its place in the graph's order.
	uint32_t rank;
	// Heaviest first. Arcs from CALLER_UNKNOWN are among the callers.
	struct arc_list callers, callees;
};

struct graph {
	struct callgraph *calls;
	struct labels labels;
	// Indexed like the tally's entries.
	struct graph_node *nodes;
	uint32_t *node_of_function;
	// The nodes that hold anything, heaviest first: by total weight, and by
	// self weight.
	u32_vec order, by_self;
	bool is_estimated;
};

struct graph graph_of(const struct export_job *job);
void graph_clear(struct graph *graph);
// Heaviest first, with ties broken fully.
void graph_sort_arcs(const struct graph *graph, struct arc_list *arcs);

static inline uint32_t graph_node_of(const struct graph *graph, uint32_t frame)
{
	const struct profile *prof = graph->calls->tally->prof;

	return graph->node_of_function[prof->frames.at[frame].function];
}

// With callees, where that is known.
static inline uint64_t graph_total(const struct graph_node *node)
{
	return MAX(node->entry->total.weight, node->entry->self.weight);
}
