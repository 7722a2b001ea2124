// Every way to choose and reshape samples, applied in their one order.
#pragma once

#include "analysis/filter.h"
#include "load/load.h"
#include "load/mine.h"

#define FINEST_CUT_NS NS_PER_MS

// All zeros selects everything. Its patterns serve one profile.
struct selection {
	struct filter filter;
	bool critical_path, only_mine, collapse_recursion;
	// See analysis/shells.h. The user does not ask for it.
	bool sets_shells_aside;
	struct mine_request mine;
	// Owned. How the user put it, for headings; null if nothing was asked.
	char *words;
};

void selection_clear(struct selection *selection);

// Widens a query to what must be loaded for the selection to be made.
void selection_add_needs(const struct selection *selection,
			 struct query *query);

// Makes the selected view, which the caller frees even after an error. A
// critical path needs elapsed time. Only the WHATs of own code can fail.
MUST_CHECK struct error *selection_apply(const struct selection *selection,
					 const struct loaded *loaded,
					 struct mine_outcome *mine_out,
					 struct profile **view_out);
// Then gives it the timestamps that the report's own query has.
void selection_set_steps(const struct query *query, struct profile **view);
// A view of that for a query by time, for the caller to free. Null if its waits
// would fall into too many steps.
struct profile *selection_by_steps(const struct query *query,
				   const struct profile *view);
