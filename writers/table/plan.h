// The columns that a table can show, and the query that those asked for make.
#pragma once

#include "analysis/query.h"
#include "base/remarks.h"
#include "writers/table/grid.h"

// It ends with a null name, which its length does not count.
typedef VEC(struct column) column_vec;

// A command's columns, with one for each key. The caller clears them.
column_vec columns_listed(const struct column *columns);
// Whether a name is the column's, perhaps with an event or a label after it.
bool column_answers_to(const struct column *column, struct span name);

// What is asked of a table of costs.
struct table_request {
	struct grid_request grid;
	// Keys, joined by commas, or null.
	const char *by;
	// The key over whose values each row is spread, or null.
	const char *across;
	// Groups are defined, which makes `group` a key.
	bool has_groups;
	// Rank rows by their cost with that of their callees.
	bool by_total;
	// The events that the user named.
	text_vec events;
	const struct remarks *remarks;
};

// All zeros is an empty one.
struct table_plan {
	// The command's, and one for each label and each suffix that is named.
	column_vec columns;
	// What the named columns need. Its keys are those of `by` and those
	// that are named; its events are left to the caller.
	struct query query;
	// The request's `across`, if it has one. It is none of those keys.
	enum key across;
	// The keys' columns in the order to show them, joined by commas.
	struct buffer key_list;
	// The keys of the request's `by`, in its order.
	u32_vec levels;
	// For each event that the user named, what follows a column's name.
	const char *suffixes[MOST_EVENTS + 1];
	struct strings names;
};

void table_plan_clear(struct table_plan *plan);
MUST_CHECK struct error *table_plan_of(const struct table_request *request,
				       const struct column *columns,
				       struct table_plan *plan_out);

// Whether the request shows or sorts by a column of that name.
bool table_names_column(const struct table_request *request, const char *name);
// Appends "percent:A,percent:B,ratio,ratio_low,ratio_high," for the events that
// are side by side, each name after the prefix.
void table_put_events(struct buffer *out, const struct table_plan *plan,
		      const char *prefix);
