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

void view_add_rows(struct profile *view, const struct profile *base,
		   row_change *change, void *context)
{
	// Only a row that changes can become the same as another. While few do,
	// merging would cost more than it saves.
	size_t unmerged = view->rows.len ? 0 : 1 + base->rows.len / 8;

	vec_each (row, &base->rows) {
		const uint32_t event = row_context(base, row)->event;
		struct row changed = *row;

		if (!change(context, view, &changed)) {
			cost_add(&view->events.at[event].filtered, &row->cost);
			continue;
		}
		if (changed.time_ns != row->time_ns ||
		    profile_round_time(view, changed.time_ns) != row->time_ns)
			unmerged = 0;
		if (unmerged && (changed.stack != row->stack ||
				 changed.context != row->context))
			unmerged--;
		if (unmerged) {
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
