// Whether stacks tell who called whom.
#include "analysis/audit/advice.h"
#include "analysis/reshape.h"
#include "model/text_frames.h"

#define FRAME_POINTERS "Build everything with -fno-omit-frame-pointer"

static const struct cut_advice {
	const char *cause, *fix;
	// What can be done instead if perf made the recording.
	const char *perf_fix, *perf_command;
} cuts[UNWIND_COUNT] = {
	[UNWIND_CUT] = { "They were marked as cut.", FRAME_POINTERS ".",
			 FRAME_POINTERS ", or unwind without frame pointers",
			 "perf record --call-graph dwarf PROGRAM" },
	[UNWIND_CUT_DEPTH_LIMIT] = { "They are deeper than the recorder's "
				     "limit.",
				     "Read totals only for the inner "
				     "functions, or raise the recorder's limit "
				     "where it has a setting.",
				     "Raise the limit as root, and record "
				     "again",
				     "sysctl "
				     "kernel.perf_event_max_stack=1024" },
	[UNWIND_CUT_NO_ROOT] = { "They reach neither main nor a thread's "
				 "entry, as happens in code without frame "
				 "pointers.",
				 FRAME_POINTERS ".",
				 FRAME_POINTERS
				 ", or unwind without frame pointers",
				 "perf record --call-graph dwarf PROGRAM" },
	[UNWIND_CUT_STACK_COPY] = { "They are larger than the part of the "
				    "stack that was copied.",
				    "Keep large arrays off the stack, or read "
				    "totals only for the inner functions.",
				    "Copy more of it",
				    "perf record --call-graph dwarf,65528 "
				    "PROGRAM" },
	[UNWIND_CUT_NO_BINARY] = { .cause = "The binary that is needed to go "
					    "on is missing or does not fit.",
				   .fix = "Say where the binaries that ran "
					  "are, with --symbol-path or "
					  "--sysroot." },
	[UNWIND_CUT_NO_CFI] = { .cause = "That code has no unwinding tables.",
				.fix = "Build it with "
				       "-fasynchronous-unwind-tables." },
	[UNWIND_CUT_REGISTER] = { .cause = "Going on needs a register that was "
					   "not recorded.",
				  .fix = "Build that code with -O2 "
					 "-fomit-frame-pointer, whose frames "
					 "need only the stack pointer." },
	[UNWIND_CUT_BAD_FRAME] = { "The next frame makes no sense, as on a "
				   "switched stack or with wrong unwinding "
				   "tables.",
				   "Read totals only for the inner functions.",
				   FRAME_POINTERS ", and follow those",
				   "perf record -g PROGRAM" },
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

// "WORDS f in libm.so", or nothing for a frame that a selection has hidden.
static char *words_for_place(const struct survey *survey, const char *words,
			     uint32_t function)
{
	const str_id module = survey->prof->functions.at[function].module;

	if (!function)
		return xstrdup("");
	return xasprintf("%s " NAME "%s%s", words,
			 FUNCTION(survey->prof, function), module ? " in " : "",
			 survey_text(survey, module));
}

static void advise_on_cut(const struct survey *survey, struct finding *found,
			  enum unwind how)
{
	const struct cut_advice *advice = &cuts[how];

	if (how == UNWIND_CUT_STACK_COPY &&
	    survey_fact(survey, FACT_PROC_REFUSED, NULL)) {
		finding_blame_proc(found);
		return;
	}
	finding_explain(found,
			"%s Self times stand, but the outer callers' totals "
			"are too low; total_low and total_high allow for it.",
			advice->cause);
	if (advice->perf_fix && survey_is_from_perf(survey)) {
		finding_fix(found, "%s", advice->perf_fix);
		finding_command(found, "%s", advice->perf_command);
	} else {
		finding_fix(found, "%s", advice->fix);
	}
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
	AUTO_FREE char *place =
		words_for_place(survey, ", most often at", stop);
	struct finding *found = report_doubt(survey, DOUBT_CUT, extent,
					     "%s of the stacks stop short%s.",
					     PERCENT(extent.share), place);

	// Without names, a root cannot be told from any other function.
	for (size_t i = 0; i < ARRAY_LEN(causes); i++)
		if ((usual == UNWIND_CUT_NO_BINARY || is_unnamed) &&
		    usual != UNWIND_CUT_STACK_COPY &&
		    survey_alarmed(survey, causes[i]))
			found->cause = causes[i];
	advise_on_cut(survey, found, usual);
}

// The function without a frame pointer that the most weight is in or under.
static uint32_t usual_skipper(const struct survey *survey)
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
		if (!survey_takes(survey, row) ||
		    row_context(prof, row)->unwind != UNWIND_SKIPPED_CALLER)
			continue;
		weight[skipper[row->stack]] += row->cost.weight;
		if (weight[skipper[row->stack]] > weight[most])
			most = skipper[row->stack];
	}
	return most;
}

void check_skipped_callers(const struct survey *survey)
{
	const struct weight_sum weight =
		survey->weight_by_unwind[UNWIND_SKIPPED_CALLER];

	if (!weight.all)
		return;

	const struct extent extent = survey_extent(survey, weight);
	AUTO_FREE char *place =
		words_for_place(survey, ", most often", usual_skipper(survey));
	struct finding *found =
		report_doubt(survey, DOUBT_GUESSED, extent,
			     "%s of the stacks skip the caller of a function "
			     "that keeps no frame pointer%s.",
			     PERCENT(extent.share), place);

	finding_explain(found, "Self times stand, but the skipped callers' "
			       "totals are too low; total_high allows for it.");
	finding_fix(found, "Unwind without frame pointers");
	finding_command(found, "perf record --call-graph dwarf PROGRAM");
}

// The unwinder checks its guesses, and most are right.
static void check_guesses(const struct survey *survey)
{
	const double share = survey_share(
		survey, survey->weight_by_unwind[UNWIND_GUESSED].all);

	if (share < NOTABLE_SHARE)
		return;

	struct finding *found =
		report_note(survey, 100 * share,
			    "%s of the stacks have a caller that was guessed, "
			    "or are taken from a moment nearby.",
			    PERCENT(share));

	finding_caveat(found, HARMS_CALLERS, "include guesses");
	finding_explain(
		found,
		"total_low and total_high allow for callers that they lack.");
}

static void check_spare_callers(const struct survey *survey)
{
	if (!survey_fact(survey, FACT_SPARE_CALLER, NULL))
		return;

	struct finding *found = report_note(survey, NO_VALUE,
					    "On ppc64, one of a stack's two "
					    "innermost callers can be stale.");

	found->is_remarked = true;
	finding_leaves_unchecked(found, HARMS_CALLERS);
	finding_explain(found,
			"Self times stand, but some totals may be too high.");
	finding_fix(found, "On the machine that recorded it, let perf take "
			   "those callers out");
	finding_command(found, "perf script | profkit flat --total");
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
	if (cut.all)
		report_cut(survey, survey_extent(survey, cut), usual);
	if (share_unjudged(survey) >= NOTABLE_SHARE)
		finding_leaves_unchecked(
			report_skip(survey,
				    "nothing shows whether the stacks reach "
				    "their roots",
				    "Read the recording itself, with its "
				    "binaries."),
			HARMS_CALLERS);
	else if (!cut.all)
		report_pass(survey, 0, "Every stack reaches its root.");
	check_guesses(survey);
	check_spare_callers(survey);
}
