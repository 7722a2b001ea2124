#include "model/view.h"

#define SHARE(table) table_share(&view->table, &base->table)

struct profile *view_without_rows(const struct profile *base)
{
	struct profile *view = xcalloc(1, sizeof(*view));

	view->detail = base->detail;
	view->selection = base->selection;
	view->is_critical_path = base->is_critical_path;
	view->strings = strings_share(&base->strings);
	PROFILE_TABLES(SHARE);
	// These are few, and are changed in place, so they are copied at once.
	table_reserve(&view->modules, 0);
	table_reserve(&view->events, 0);
	vec_each (run, &base->runs)
		vec_push(&view->runs, *run);
	return view;
}

struct profile *view_of(const struct profile *base)
{
	struct profile *view = view_without_rows(base);

	SHARE(rows);
	view->total = base->total;
	return view;
}

static bool has_same_key(const struct profile *view, const struct row *changed,
			 const struct row *row)
{
	return changed->stack == row->stack &&
	       changed->context == row->context &&
	       profile_round_time(view, changed->time_ns) == row->time_ns &&
	       changed->time_ns == row->time_ns;
}

void view_add_rows(struct profile *view, const struct profile *base,
		   row_change *change, void *context)
{
	// While rows are only left out, no two that stay can be the same.
	bool is_subset = !view->rows.len;

	vec_each (row, &base->rows) {
		const uint32_t event = row_context(base, row)->event;
		struct row changed = *row;

		if (!change(context, view, &changed)) {
			cost_add(&view->events.at[event].filtered, &row->cost);
			continue;
		}
		is_subset = is_subset && has_same_key(view, &changed, row);
		if (is_subset) {
			vec_push(&view->rows, changed);
			cost_add(&view->total, &changed.cost);
		} else {
			profile_add(view, &changed);
		}
	}
}

struct profile *view_reshaped(const struct profile *base, row_change *change,
			      void *context)
{
	struct profile *view = view_without_rows(base);

	view_add_rows(view, base, change, context);
	return view;
}
