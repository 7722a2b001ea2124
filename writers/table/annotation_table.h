// An annotation as tables: one under each function's title or, where comments
// would be in the way, one for all.
#pragma once

#include "analysis/annotate.h"
#include "writers/table/plan.h"

extern const struct column annotate_columns[];

struct annotation_style {
	struct grid_request grid;
	const struct table_plan *plan;
	struct query query;
	// In one table, a last row makes up the total.
	bool adds_up;
	const struct remarks *remarks;
};

void annotation_write(const struct profile *prof,
		      const struct annotation *notes,
		      const struct annotation_style *style, FILE *out);
