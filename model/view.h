// Views: a selection or a reshaping of a profile that does not change.
//
// A view is a profile like any other, so whatever reads one reads a view. It
// starts with its base's names, stacks and contexts under the same indexes, and
// shares their memory until it adds to them. Either may be freed first, with
// profile_free. Since a view's tables may hold entries that none of its rows
// uses, what a profile contains is told by its rows.
#pragma once

#include "model/profile.h"

// With the same rows as its base.
struct profile *view_of(const struct profile *base);
// With no rows, for the caller to add.
struct profile *view_without_rows(const struct profile *base);

// May change a copy of a row, to indexes that it interns in the view. False
// leaves the row out.
typedef bool row_change(void *context, struct profile *view, struct row *row);

// Adds each row of the base to the view, as `change` leaves it. What is left
// out is added to its event's `filtered`.
void view_add_rows(struct profile *view, const struct profile *base,
		   row_change *change, void *context);
// Those two steps in one.
struct profile *view_reshaped(const struct profile *base, row_change *change,
			      void *context);

// For a view that leaves out only what is counted twice, and so is no part of
// its base but the whole.
static inline void view_keep_filtered(struct profile *view,
				      const struct profile *base)
{
	for (size_t i = 0; i < base->events.len; i++)
		view->events.at[i].filtered = base->events.at[i].filtered;
}

// Goes on from one view to the next, which was made from it.
static inline void view_replace(struct profile **current, struct profile *next)
{
	profile_free(*current);
	*current = next;
}
