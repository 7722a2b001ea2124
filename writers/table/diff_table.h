// A comparison as a table.
#pragma once

#include "analysis/diff/diff.h"
#include "writers/table/plan.h"

extern const struct column diff_columns[];

MUST_CHECK struct error *diff_table_plan(const struct table_request *request,
					 struct table_plan *plan_out);
void diff_table_print(const struct diff *diff, const struct table_plan *plan,
		      const struct table_request *request, FILE *out);
