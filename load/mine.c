#include "load/mine.h"

#include "analysis/doubt.h"
#include "analysis/reshape.h"
#include "load/group_files.h"
#include "model/own_code.h"
#include "symbolize/find/sources.h"

bool mine_has_whats(const struct mine_request *request)
{
	vec_each (what, &request->whats)
		if (**what)
			return true;
	return false;
}

static bool takes_default(const struct mine_request *request)
{
	vec_each (what, &request->whats)
		if (!**what)
			return true;
	return !request->whats.len;
}

static struct error *show_named_code(const struct mine_request *request,
				     struct symbolizer *sym,
				     struct groups *groups,
				     struct profile *view, bool *hidden)
{
	const str_id other = profile_string(view, OTHER_GROUP);

	groups->follows_lines = true;
	vec_each (what, &request->whats)
		TRY(groups_add(groups, 0, span_of(*what)));
	sources_find(view, &request->source_paths, &request->source_maps, 0);
	TRY(groups_resolve(groups, view, sym));
	for (size_t i = 1; i < view->frames.len; i++)
		hidden[i] &= groups->group_of_frame[i] == other;
	return NULL;
}

// For each stack, whether every frame of it is hidden. The caller frees it.
static bool *find_foreign_stacks(const struct profile *prof, const bool *hidden)
{
	bool *is_foreign = xcalloc(prof->stacks.len, sizeof(bool));

	is_foreign[0] = true;
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		is_foreign[i] = is_foreign[prof->stacks.at[i].caller];
		for (uint32_t frame = stack_location(prof, i)->frame; frame;
		     frame = prof->frames.at[frame].outer)
			is_foreign[i] &= hidden[frame];
	}
	return is_foreign;
}

static void measure_limits(const struct profile *prof, const uint8_t *kinds,
			   const bool *hidden, struct mine_outcome *outcome)
{
	AUTO_FREE struct event_summary *events = events_summarize(prof);
	AUTO_FREE bool *is_foreign = find_foreign_stacks(prof, hidden);
	const uint32_t event = events_choose(prof, NULL);

	outcome->has_stacks = events[event].has_stacks;
	vec_each (row, &prof->rows) {
		if (!row_weighs_in(prof, row, event))
			continue;

		const double share = (double)row->cost.weight /
				     (double)events[event].total.weight;
		const uint32_t leaf = stack_location(prof, row->stack)->frame;
		const bool spins =
			frame_code_kind(prof, kinds, leaf) >= CODE_OPENMP_SPIN;

		if (is_foreign[row->stack] && !spins &&
		    !frame_could_be_any(&prof->frames.at[leaf]) &&
		    !sample_is_bare_kernel(&prof->frames.at[leaf],
					   row_context(prof, row)))
			outcome->foreign += share;
		if (is_foreign[row->stack] &&
		    row_context(prof, row)->unwind >= UNWIND_CUT)
			outcome->cut += share;
		if (spins && hidden[leaf] && !is_foreign[row->stack] &&
		    row_state(prof, row) != STATE_BLOCKED)
			outcome->spinning += share;
	}
}

double mine_own_share(const struct profile *prof, uint32_t event)
{
	AUTO_FREE uint64_t *weights =
		xcalloc(prof->functions.len, sizeof(*weights));
	uint64_t all = 0, own = 0;

	vec_each (row, &prof->rows)
		if (row_weighs_in(prof, row, event))
			weights[stack_frame(prof, row->stack)->function] +=
				row->cost.weight;

	AUTO_FREE uint8_t *kinds = code_kinds_of(prof, weights);

	for (size_t i = 0; i < prof->functions.len; i++) {
		all += weights[i];
		own += kinds[i] == CODE_OWN ? weights[i] : 0;
	}
	return all ? (double)own / (double)all : 0;
}

struct error *mine_apply(const struct mine_request *request,
			 struct symbolizer *sym,
			 struct mine_outcome *outcome_out,
			 struct profile **view)
{
	struct profile *prof = *view;
	AUTO_FREE uint8_t *kinds = code_kinds(prof);
	AUTO_FREE bool *hidden = xcalloc(prof->frames.len, sizeof(*hidden));
	const bool by_default = takes_default(request);

	for (uint32_t i = 1; i < prof->frames.len; i++)
		hidden[i] = !by_default ||
			    frame_code_kind(prof, kinds, i) != CODE_OWN;
	if (mine_has_whats(request))
		TRY(show_named_code(request, sym, &outcome_out->groups, prof,
				    hidden));
	outcome_out->by_default = by_default;
	measure_limits(prof, kinds, hidden, outcome_out);
	view_replace(view, reshape_mine(prof, hidden));
	return NULL;
}
