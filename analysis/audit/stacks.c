// Whether stacks tell who called whom.
#include "analysis/audit/rules.h"
#include "analysis/reshape.h"
#include "model/runtime.h"
#include "model/text_frames.h"

#define NO_FIX STATEMENT_COUNT
// perf cannot copy more of a stack.
#define LARGEST_COPY 65528

// The cause of each cut, its fix, and the fix if perf made the recording.
static const struct cut_advice {
	enum statement_id cause, fix, perf_fix;
} cuts[UNWIND_COUNT] = {
	[UNWIND_CUT] = { SAY_MARKED_AS_CUT, SAY_RAISE_DEPTH,
			 SAY_FOLLOW_FRAME_POINTERS },
	[UNWIND_CUT_DEPTH_LIMIT] = { SAY_TOO_DEEP, SAY_RAISE_DEPTH,
				     SAY_RAISE_PERF_DEPTH },
	[UNWIND_CUT_NO_ROOT] = { SAY_NO_ROOT, SAY_KEEP_FRAME_POINTERS,
				 SAY_UNWIND_WITH_DWARF },
	[UNWIND_CUT_STACK_COPY] = { SAY_TOO_LARGE, SAY_SMALLER_FRAMES,
				    SAY_COPY_MORE },
	[UNWIND_CUT_NO_BINARY] = { SAY_NO_BINARY_TO_UNWIND, NO_FIX, NO_FIX },
	[UNWIND_CUT_NO_CFI] = { SAY_NO_TABLES, NO_FIX, NO_FIX },
	[UNWIND_CUT_REGISTER] = { SAY_NO_REGISTER, NO_FIX, NO_FIX },
	[UNWIND_CUT_BAD_FRAME] = { SAY_BAD_FRAME, SAY_READ_INNER_TOTALS,
				   SAY_FOLLOW_FRAME_POINTERS },
};

// The last function with a name that most of the cut stacks reach.
static uint32_t usual_stop(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE uint32_t *root = xcalloc(prof->stacks.len, sizeof(*root));
	AUTO_FREE uint64_t *weight =
		xcalloc(prof->functions.len, sizeof(*weight));
	AUTO_FREE bool *is_passed =
		survey_has(survey, NAMES_PROCESS_AS_FRAME)
			? process_names_in(prof)
			: xcalloc(prof->functions.len, sizeof(bool));
	uint32_t most = 0;

	for (uint32_t i = 1; i < prof->functions.len; i++)
		is_passed[i] |=
			name_is_placeholder(span_of(function_name(prof, i)));
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t caller = prof->stacks.at[i].caller;

		root[i] = root[caller];
		if ((!caller || is_passed[root[i]]) &&
		    !frame_is_marker(stack_frame(prof, i)))
			root[i] = outermost_function(prof,
						     stack_location(prof, i));
	}
	vec_each (row, &prof->rows) {
		if (!survey_takes(survey, row) ||
		    row_context(prof, row)->unwind < UNWIND_CUT)
			continue;
		weight[root[row->stack]] += row->cost.weight;
		if (weight[root[row->stack]] > weight[most])
			most = root[row->stack];
	}
	return most;
}

// With the function and its module, unless a selection has hidden its frame.
static struct figures figures_at(const struct survey *survey,
				 struct extent extent, uint32_t function)
{
	if (!function)
		return FIGURES(.extent = extent);
	return FIGURES(.extent = extent,
		       .function = survey_function(survey, function),
		       .where = survey_text(
			       survey,
			       survey->prof->functions.at[function].module));
}

static void advise_on_cut(const struct survey *survey, struct finding *found,
			  enum unwind how)
{
	const bool copies_most =
		how == UNWIND_CUT_STACK_COPY &&
		survey_fact(survey, FACT_STACK_COPY_BYTES, NULL) >=
			LARGEST_COPY * survey->runs.len;
	const enum statement_id fix =
		survey_has(survey, BY_PERF) && !copies_most ? cuts[how].perf_fix
							    : cuts[how].fix;

	if (how == UNWIND_CUT_STACK_COPY &&
	    survey_fact(survey, FACT_PROC_REFUSED, NULL)) {
		ADD(found, PROC_REFUSED);
		return;
	}
	if (how == UNWIND_CUT && survey_has(survey, OMITS_SMALL)) {
		ADD(found, CHAINS_PRUNED);
		return;
	}
	verdict_add(found, cuts[how].cause, FIGURES());
	ADD(found, OUTER_TOTALS_LOW);
	if (fix != NO_FIX)
		verdict_add(found, fix, FIGURES());
}

static void report_cut(const struct survey *survey, struct extent extent,
		       enum unwind usual)
{
	static const enum audit_code causes[] = { AUDIT_UNVERIFIED_BINARY,
						  AUDIT_WRONG_BINARY,
						  AUDIT_UNATTRIBUTED };
	const uint32_t stop = usual_stop(survey);
	const bool is_unnamed =
		name_is_placeholder(span_of(function_name(survey->prof, stop)));
	struct finding *found = report(survey, SAY_STACKS_CUT,
				       figures_at(survey, extent, stop));

	// Without names, a root cannot be told from any other function.
	for (size_t i = 0; i < ARRAY_LEN(causes); i++)
		if ((usual == UNWIND_CUT_NO_BINARY || is_unnamed) &&
		    usual != UNWIND_CUT_STACK_COPY &&
		    survey_alarmed(survey, causes[i]))
			found->cause = causes[i];
	advise_on_cut(survey, found, usual);
}

// The function without a frame pointer that the most weight is in or under,
// among stacks that are still in doubt or among the others.
static uint32_t usual_skipper(const struct survey *survey, bool is_in_doubt,
			      struct weight_sum *sum_out)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE uint32_t *skipper =
		xcalloc(prof->stacks.len, sizeof(*skipper));
	AUTO_FREE uint64_t *weight =
		xcalloc(prof->functions.len, sizeof(*weight));
	uint32_t most = 0;

	for (uint32_t i = 1; i < prof->stacks.len; i++)
		skipper[i] = stack_frame(prof, i)->skips_caller
				     ? outermost_function(
					       prof, stack_location(prof, i))
				     : skipper[prof->stacks.at[i].caller];
	vec_each (row, &prof->rows) {
		const enum unwind unwind = row_context(prof, row)->unwind;

		if (!survey_takes(survey, row) ||
		    (is_in_doubt ? unwind != UNWIND_SKIPPED_CALLER
				 : unwind >= UNWIND_SKIPPED_CALLER ||
					   !skipper[row->stack]))
			continue;
		survey_add_weight(survey, row, sum_out);
		weight[skipper[row->stack]] += row->cost.weight;
		if (weight[skipper[row->stack]] > weight[most])
			most = skipper[row->stack];
	}
	return most;
}

static void check_frame_pointers(const struct survey *survey, bool is_in_doubt)
{
	struct weight_sum weight = { 0 };
	const uint32_t function = usual_skipper(survey, is_in_doubt, &weight);
	const struct extent extent = survey_extent(survey, weight);

	if (is_in_doubt || extent.share >= NOTABLE_SHARE)
		report(survey,
		       is_in_doubt ? SAY_SKIPPED_CALLERS : SAY_SKIPS_PUT_BACK,
		       figures_at(survey, extent, function));
}

// Folded stacks of compiled code begin with roots such as `main`. Those of Go,
// Java or Python have dots in their names.
static bool is_compiled_text(const struct survey *survey)
{
	const struct profile *prof = survey->prof;

	if (!survey_has(survey, NAMES_PROCESS_AS_FRAME))
		return false;
	for (uint32_t i = 1; i < prof->functions.len; i++)
		if (!strchr(function_name(prof, i), '.') &&
		    runtime_has_role(span_of(function_name(prof, i)),
				     ROLE_ROOT))
			return true;
	return false;
}

void check_skipped_callers(const struct survey *survey)
{
	const struct weight_sum *weights = survey->weight_by_unwind;
	const struct extent maybe =
		survey_extent(survey, weights[UNWIND_MAYBE_TAIL_CALLS]);
	const struct extent unread =
		survey_extent(survey, weights[UNWIND_NO_CODE]);
	bool has_skips = false;

	if (weights[UNWIND_TAIL_CALLS].all)
		REPORT(survey, LOST_TAIL_CALLS,
		       .extent = survey_extent(survey,
					       weights[UNWIND_TAIL_CALLS]));
	if (MAX(maybe.share, maybe.running) >= NOTABLE_SHARE)
		REPORT(survey, MAYBE_TAIL_CALLS, .extent = maybe);
	if (MAX(unread.share, unread.running) >= NOTABLE_SHARE ||
	    (survey->has_stacks && is_compiled_text(survey)))
		REPORT(survey, CODE_NOT_READ);
	vec_each (frame, &survey->prof->frames)
		has_skips |= frame->skips_caller != 0;
	if (weights[UNWIND_SKIPPED_CALLER].all)
		check_frame_pointers(survey, true);
	else if (has_skips)
		check_frame_pointers(survey, false);
}

// The share of stacks of which nothing says whether they are whole. Where
// others were judged, a row of one frame has no stack at all.
static double share_unjudged(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	uint64_t weight = survey->weight_by_unwind[UNWIND_UNJUDGED].all;

	if (survey->weight_by_unwind[UNWIND_NONE].all == survey->total.weight)
		return 1;
	vec_each (row, &prof->rows)
		if (row_context(prof, row)->unwind == UNWIND_NONE &&
		    prof->stacks.at[row->stack].caller &&
		    survey_takes(survey, row))
			weight += row->cost.weight;
	return survey_share(survey, weight);
}

// A part is to be trusted no more than the whole was.
static void check_focus(const struct survey *survey)
{
	const struct event *event =
		&survey->prof->events.at[survey->request->event];
	const double share =
		(double)event->undecided.weight /
		((double)survey->total.weight + (double)event->filtered.weight);

	if (share >= NOTABLE_SHARE)
		REPORT(survey, FOCUS_UNDECIDED, .extent.share = MIN(share, 1));
}

void check_broken_stacks(const struct survey *survey)
{
	const struct weight_sum *weights = survey->weight_by_unwind;
	enum unwind usual = UNWIND_CUT;
	struct weight_sum cut = { 0 };

	for (enum unwind how = UNWIND_CUT; how < UNWIND_COUNT; how++) {
		cut.all += weights[how].all;
		cut.running += weights[how].running;
		if (weights[how].all > weights[usual].all)
			usual = how;
	}
	if (!survey->total.weight || !survey->has_stacks)
		return;
	check_focus(survey);
	if (cut.all)
		report_cut(survey, survey_extent(survey, cut), usual);
	if (share_unjudged(survey) >= NOTABLE_SHARE)
		REPORT(survey, ROOTS_UNKNOWN);
	else if (!cut.all)
		REPORT(survey, STACKS_WHOLE);

	// The unwinder checks its guesses, and most are right.
	const double guessed =
		survey_share(survey, weights[UNWIND_GUESSED].all);

	if (guessed >= NOTABLE_SHARE)
		REPORT(survey, GUESSED_CALLERS, .extent.share = guessed);
	if (survey_fact(survey, FACT_SPARE_CALLER, NULL))
		REPORT(survey, STALE_CALLER);
}
