#include "load/selection.h"

#include "analysis/critical_path.h"
#include "analysis/events.h"
#include "analysis/reshape.h"
#include "analysis/shells.h"
#include "model/spans.h"

void selection_clear(struct selection *selection)
{
	filter_clear(&selection->filter);
	free(TAKE(selection->words));
}

// The coarsest step that leaves the cuts exact, and a stream's own step seen.
static uint64_t step_for_cuts(const struct filter *filter)
{
	const uint64_t step_ns = common_divisor(
		common_divisor(filter->from_ns, filter->until_ns),
		USUAL_TIME_STEP_NS);

	return step_ns % FINEST_CUT_NS || filter->from_is_back ||
			       filter->until_is_back
		       ? FINEST_CUT_NS
		       : step_ns;
}

void selection_add_needs(const struct selection *selection, struct query *query)
{
	const struct filter *filter = &selection->filter;
	struct detail *detail = &query->detail;

	if (selection->words)
		detail->merges_unnamed = false;
	query->by.keys |= filter_keys(filter) & ~KEY_BIT(KEY_EVENT);
	if (mine_has_whats(&selection->mine))
		query->by.keys |= KEY_BIT(KEY_GROUP);
	detail->stacks |= filter_matches_functions(filter) || filter->busy ||
			  selection->only_mine;
	detail->inlines |= selection->only_mine;
	if (selection->critical_path) {
		detail->stacks = detail->runs = true;
		detail->time_step_ns =
			common_divisor(detail->time_step_ns, FINEST_CUT_NS);
	}
	detail->runs |= filter->from_is_back || filter->until_is_back;
	if (filter_is_timed(filter))
		detail->time_step_ns = common_divisor(detail->time_step_ns,
						      step_for_cuts(filter));
}

// Selections that were made one after the other are all named.
static void note_words(struct profile *view, const char *words)
{
	AUTO_FREE char *all =
		xasprintf("%s%s%s", profile_text(view, view->selection),
			  view->selection ? ", then " : "", words);

	view->selection = profile_string(view, all);
}

// A selection adds a location with an address only by taking frames out of one.
static void mark_pruned_modules(struct profile *view, size_t old_locations)
{
	for (size_t i = old_locations; i < view->locations.len; i++) {
		const struct location *at = &view->locations.at[i];

		if (at->kind != LOCATION_NAMED)
			view->modules.at[at->module].traits |= 1U
							       << TRAIT_PRUNED;
	}
}

struct error *selection_apply(const struct selection *selection,
			      const struct loaded *loaded,
			      struct mine_outcome *mine_out,
			      struct profile **view_out)
{
	struct profile **view = view_out;

	*view = view_of(loaded->prof);
	if (selection->critical_path && !(*view)->is_critical_path) {
		view_replace(
			view,
			critical_path(*view, events_choose(*view, EVENT_WALL)));
		(*view)->is_critical_path = true;
	}
	if (selection->sets_shells_aside)
		view_replace(view, shells_set_aside(*view));
	if (!selection->words)
		return NULL;
	view_replace(view, filter_apply(&selection->filter, *view));
	if (selection->only_mine)
		TRY(mine_apply(&selection->mine, loaded->sym, mine_out, view));
	if (selection->collapse_recursion)
		view_replace(view, reshape_collapse_recursion(*view));
	note_words(*view, selection->words);
	mark_pruned_modules(*view, loaded->prof->locations.len);
	return NULL;
}

void selection_set_steps(const struct query *query, struct profile **view)
{
	const uint64_t step_ns = query->detail.time_step_ns;

	if (step_ns != (*view)->detail.time_step_ns)
		view_replace(view, reshape_time_step(*view, step_ns));
}

// Idle threads are merged first where no key parts them, or each would have a
// row in every step. A stack's total shows its wait, which labels describe.
struct profile *selection_by_steps(const struct query *query,
				   const struct profile *view)
{
	const uint32_t shared = FRAME_KEYS | KEY_BIT(KEY_TIME) |
				KEY_BIT(KEY_STATE) | KEY_BIT(KEY_EVENT);
	AUTO(profile_free)
	struct profile *merged =
		query->by.keys & ~shared
			? view_of(view)
			: reshape_merge_threads(view, query->totals);

	return spans_can_divide(merged, view->detail.time_step_ns)
		       ? reshape_mark_steps(merged)
		       : NULL;
}
