// A call tree as a table, with a row for each node.
#pragma once

#include "analysis/call_tree.h"
#include "writers/table/plan.h"

extern const struct column tree_columns[];

void tree_table_print(const struct call_tree *tree, bool inverted,
		      const struct table_request *request,
		      const struct table_plan *plan, FILE *out);
