// A call graph as a block for each function, or as a row for each arc.
#pragma once

#include "analysis/graph.h"
#include "writers/table/plan.h"

extern const struct column graph_columns[];

// `wanted` is indexed by function, or null for all. It picks the blocks, or the
// arcs that have such a function at an end.
void graph_table_print(const struct graph *graph, const bool *wanted,
		       const struct table_request *request, FILE *out);
