// Every way to choose and reshape samples, applied in their one order.
#pragma once

#include "analysis/filter.h"
#include "base/remarks.h"
#include "load/load.h"
#include "load/mine.h"

// All zeros selects everything. Its patterns serve one profile.
struct selection {
	struct filter filter;
	bool critical_path, only_mine, collapse_recursion;
	struct mine_request mine;
	// Owned. How the user put it, for headings; null if nothing was asked.
	char *words;
};

void selection_clear(struct selection *selection);

// Widens a query to what must be loaded for the selection to be made.
void selection_add_needs(const struct selection *selection,
			 struct query *query);

// Makes the selected view, with timestamps as the report's own query has
// them. The caller frees it even after an error.
MUST_CHECK struct error *selection_apply(const struct selection *selection,
					 const struct loaded *loaded,
					 const struct query *query,
					 const struct remarks *remarks,
					 struct profile **view_out);
