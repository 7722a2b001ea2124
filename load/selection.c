#include "load/selection.h"

#include <inttypes.h>

#include "analysis/critical_path.h"
#include "analysis/events.h"
#include "analysis/reshape.h"
#include "model/spans.h"
#include "model/waits.h"
#include "writers/words.h"

#define FINEST_CUT_NS NS_PER_MS
#define TELLING_TIMESTAMPS 4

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

	return step_ns % FINEST_CUT_NS ? FINEST_CUT_NS : step_ns;
}

void selection_add_needs(const struct selection *selection, struct query *query)
{
	const struct filter *filter = &selection->filter;
	struct detail *detail = &query->detail;

	if (selection->words)
		detail->pools_unnamed = false;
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
	if (filter_is_timed(filter))
		detail->time_step_ns = common_divisor(detail->time_step_ns,
						      step_for_cuts(filter));
}

static void remark_on_fine_step(const struct profile *prof, uint64_t step_ns,
				const struct remarks *remarks)
{
	const uint64_t given_ns = profile_own_time_step(prof);
	size_t later = 0;

	// A few timestamps may have a divisor in common by chance.
	vec_each (row, &prof->rows)
		later += row->time_ns && row->time_ns != TIME_UNKNOWN;
	if (given_ns > step_ns && later >= TELLING_TIMESTAMPS)
		remarks_add(remarks,
			    "the input keeps time only in steps of %s, so "
			    "finer rows show when a step began, not when its "
			    "samples came; record with a finer --time-step",
			    DURATION(given_ns));
}

static struct error *check_times(const struct filter *filter,
				 const struct profile *prof,
				 const struct remarks *remarks)
{
	const uint64_t step_ns = profile_own_time_step(prof);
	bool any = !prof->rows.len;

	vec_each (row, &prof->rows)
		any |= row->time_ns != TIME_UNKNOWN;
	if (!any)
		return error_add_line(
			error_new("--from and --until need timestamps, and "
				  "this profile has none"),
			"A perf.data has them, as does what 'profkit record' "
			"writes.");
	if (step_ns > FINEST_CUT_NS &&
	    (filter->from_ns % step_ns || filter->until_ns % step_ns))
		remarks_add(remarks,
			    "the timestamps are in steps of %" PRIu64
			    " ms, so the cut is only that exact",
			    step_ns / NS_PER_MS);
	return NULL;
}

static void remark_on_limits(const struct selection *selection,
			     const struct profile *prof,
			     const struct remarks *remarks)
{
	const struct filter *filter = &selection->filter;
	AUTO_FREE struct event_summary *events = events_summarize(prof);
	const uint32_t event = events_choose(prof, NULL);

	if (!events[event].total.weight)
		return;
	if (!events[event].has_stacks && filter_matches_functions(filter))
		remarks_add(remarks,
			    "this profile has no stacks, so only a function's "
			    "own time goes with it, not that of its callees");
	if (filter->states & ~(UINT32_C(1) << STATE_RUNNING) &&
	    !event_is_wall(prof, event))
		remarks_add(remarks, "this profile sees only running time; "
				     "'profkit record' also sees waiting");
}

// Selections that were made one after the other are all named.
static void note_words(struct profile *view, const char *words)
{
	AUTO_FREE char *all =
		xasprintf("%s%s%s", profile_text(view, view->selection),
			  view->selection ? ", then " : "", words);

	view->selection = profile_string(view, all);
}

static struct error *follow_critical_path(const struct remarks *remarks,
					  struct profile **view)
{
	const uint32_t event = events_choose(*view, EVENT_WALL);
	bool has_holders = false;

	if (!event || !event_is_wall(*view, event))
		return error_add_line(
			error_new(
				"--critical-path needs elapsed time, and this "
				"profile sees only running time"),
			"'profkit record' also sees waiting, and who is waited "
			"for.");
	vec_each (row, &(*view)->rows)
		has_holders |= row_label(*view, row, LABEL_HOLDER) != 0;
	if (!has_holders)
		remarks_add(remarks,
			    "no wait in this profile has a known holder, so "
			    "the critical path is the first thread alone");
	view_replace(view, critical_path(*view, event));
	(*view)->is_critical_path = true;
	return NULL;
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

static struct error *choose(const struct selection *selection,
			    struct symbolizer *sym,
			    const struct remarks *remarks,
			    struct profile **view)
{
	const struct filter *filter = &selection->filter;

	if (filter_is_timed(filter))
		TRY(check_times(filter, *view, remarks));
	remark_on_limits(selection, *view, remarks);
	if (selection->critical_path && !(*view)->is_critical_path)
		TRY(follow_critical_path(remarks, view));
	view_replace(view, filter_apply(filter, *view));
	TRY(filter_check(filter, remarks));
	if (selection->only_mine)
		TRY(mine_apply(&selection->mine, sym, remarks, view));
	if (selection->collapse_recursion)
		view_replace(view, reshape_collapse_recursion(*view));
	note_words(*view, selection->words);
	return NULL;
}

struct error *selection_apply(const struct selection *selection,
			      const struct loaded *loaded,
			      const struct query *query,
			      const struct remarks *remarks,
			      struct profile **view_out)
{
	const uint64_t step_ns = query->detail.time_step_ns;

	*view_out = view_of(loaded->prof);
	if (selection->words)
		TRY(choose(selection, loaded->sym, remarks, view_out));
	mark_pruned_modules(*view_out, loaded->prof->locations.len);
	if (step_ns != (*view_out)->detail.time_step_ns)
		view_replace(view_out, reshape_time_step(*view_out, step_ns));
	if (keying_has(&query->by, KEY_TIME)) {
		TRY(spans_check_step(*view_out, step_ns));
		remark_on_fine_step(loaded->prof, step_ns, remarks);
		view_replace(view_out, reshape_mark_steps(*view_out));
	}
	return NULL;
}
