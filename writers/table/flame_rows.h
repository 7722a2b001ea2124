// A call tree as a flame graph of text: a line for each depth, from the roots
// down, in which a function is as wide as its share.
#pragma once

#include "analysis/call_tree.h"
#include "writers/table/grid.h"

void flame_rows_print(const struct call_tree *tree,
		      const struct grid_request *request, FILE *out);
