// Rewrites stacks with the callers that they lack, where the code shows them.
#include "symbolize/unwind/links.h"

// What becomes of a stack. All zeros is that it stays as it is.
struct mended_stack {
	uint32_t stack;
	bool is_doubtful;
};

// Returns whether any stack changes.
static bool mend_stacks(struct symbolizer *sym, struct mended_stack *mended,
			uint32_t count)
{
	struct profile *prof = sym->prof;
	AUTO(link_finder_free)
	struct link_finder *finder = link_finder_new(sym);
	bool any = false;

	for (uint32_t i = 1; i < count; i++) {
		const struct stack old = prof->stacks.at[i];
		const struct stack_link *link =
			old.caller
				? link_between(
					  finder,
					  prof->stacks.at[old.caller].location,
					  old.location)
				: NULL;
		uint32_t caller = mended[old.caller].stack ?: old.caller;

		mended[i].is_doubtful = mended[old.caller].is_doubtful ||
					(link && link->is_doubtful);
		for (size_t added = 0; link && added < link->locations.len;
		     added++)
			caller = profile_stack(prof, caller,
					       link->locations.at[added]);
		if (caller != old.caller)
			mended[i].stack =
				profile_stack(prof, caller, old.location);
		any |= link != NULL;
	}
	return any;
}

bool *put_back_callers(struct symbolizer *sym)
{
	struct profile *prof = sym->prof;
	const uint32_t count = (uint32_t)prof->stacks.len;

	if (!prof->detail.stacks)
		return NULL;

	AUTO_FREE struct mended_stack *mended = xcalloc(count, sizeof(*mended));

	if (!mend_stacks(sym, mended, count))
		return NULL;

	bool *is_doubtful = xcalloc(prof->stacks.len, sizeof(*is_doubtful));

	vec_each (row, &prof->rows) {
		const struct mended_stack now = mended[row->stack];

		if (row_context(prof, row)->arcs)
			continue;
		row->stack = now.stack ?: row->stack;
		is_doubtful[row->stack] |= now.is_doubtful;
	}
	profile_rows_changed(prof);
	return is_doubtful;
}

void mark_lost_callers(struct profile *prof, const bool *is_doubtful)
{
	if (!is_doubtful)
		return;
	vec_each (row, &prof->rows) {
		struct context context = *row_context(prof, row);

		if (!is_doubtful[row->stack] ||
		    context.unwind > UNWIND_TAIL_CALLS)
			continue;
		context.unwind = UNWIND_TAIL_CALLS;
		row->context = profile_context(prof, &context);
	}
	profile_rows_changed(prof);
}
