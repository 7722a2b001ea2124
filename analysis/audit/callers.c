// Whether stacks and call counts tell who called whom.
#include "analysis/audit/rules.h"
#include "analysis/callgraph.h"

#define FRAME_POINTERS                                                      \
	"Build everything with -fno-omit-frame-pointer, or unwind without " \
	"frame pointers",                                                   \
		"perf record --call-graph dwarf PROGRAM"

static const struct {
	const char *cause, *fix, *command;
} cuts[UNWIND_COUNT] = {
	[UNWIND_CUT] = { "They were marked as cut.", FRAME_POINTERS },
	[UNWIND_CUT_DEPTH_LIMIT] = { "They are deeper than the recorder's "
				     "limit.",
				     "Raise the limit as root, and record "
				     "again",
				     "sysctl "
				     "kernel.perf_event_max_stack=1024" },
	[UNWIND_CUT_NO_ROOT] = { "They reach neither main nor a thread's "
				 "entry, as happens in code without frame "
				 "pointers.",
				 FRAME_POINTERS },
	[UNWIND_CUT_STACK_COPY] = { "They are larger than the part of the "
				    "stack that was copied.",
				    "Copy more of it",
				    "perf record --call-graph dwarf,65528 "
				    "PROGRAM" },
	[UNWIND_CUT_NO_BINARY] = { "The binary that is needed to go on is "
				   "missing or does not fit.",
				   "Say where the binaries that ran are, with "
				   "--symbol-path or --sysroot." },
	[UNWIND_CUT_NO_CFI] = { "That code has no unwinding tables.",
				"Build it with -fasynchronous-unwind-tables." },
	[UNWIND_CUT_REGISTER] = { "Going on needs a register that was not "
				  "recorded.",
				  "Build that code with -O2 "
				  "-fomit-frame-pointer, whose frames need "
				  "only the stack pointer." },
	[UNWIND_CUT_BAD_FRAME] = { "The next frame makes no sense, as on a "
				   "switched stack or with wrong unwinding "
				   "tables.",
				   "Build with -fno-omit-frame-pointer, and "
				   "follow those",
				   "perf record -g PROGRAM" },
};

static uint32_t outermost_function(const struct profile *prof, uint32_t stack)
{
	const struct frame *frame = stack_frame(prof, stack);

	while (frame->outer)
		frame = &prof->frames.at[frame->outer];
	return frame->function;
}

// The function in which most of the cut stacks stop.
static const struct function *usual_stop(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE uint32_t *root = xcalloc(prof->stacks.len, sizeof(*root));
	AUTO_FREE uint64_t *weight =
		xcalloc(prof->functions.len, sizeof(*weight));
	uint32_t most = 0;

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t caller = prof->stacks.at[i].caller;

		root[i] = caller ? root[caller] : outermost_function(prof, i);
	}
	vec_each (row, &prof->rows) {
		if (!survey_takes(survey, row) ||
		    row_context(prof, row)->unwind < UNWIND_CUT)
			continue;
		weight[root[row->stack]] += row->cost.weight;
		if (weight[root[row->stack]] > weight[most])
			most = root[row->stack];
	}
	return &prof->functions.at[most];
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
	if (!cut.all && !weights[UNWIND_WHOLE].all &&
	    !weights[UNWIND_GUESSED].all)
		return;

	const struct extent extent = survey_extent(survey, cut);
	const double share = extent.share;

	if (MAX(share, extent.running) < 0.01) {
		report_pass(survey, 100 * share,
			    "%s of the stacks reach their root.",
			    PERCENT(1 - share));
		return;
	}

	const struct function *stop = usual_stop(survey);
	struct finding *found = report_doubt(
		survey, DOUBT_CUT, extent,
		"%s of the stacks stop short, most often at " NAME "%s%s.",
		PERCENT(share), profile_text(survey->prof, stop->name),
		stop->module ? " in " : "",
		profile_text(survey->prof, stop->module));

	if (usual == UNWIND_CUT_STACK_COPY &&
	    survey_fact(survey, FACT_PROC_REFUSED, NULL)) {
		finding_blame_proc(found);
		return;
	}
	finding_explain(found,
			"%s Self times stand, but the outer callers' totals "
			"are too low.",
			cuts[usual].cause);
	if (usual == UNWIND_CUT_STACK_COPY && survey_has(survey, FORMAT_LIVE)) {
		finding_fix(found,
			    "Keep large arrays off the stack, or read only "
			    "self times. For CPU time alone, build with "
			    "-fno-omit-frame-pointer and follow those");
		finding_command(found, "perf record -g PROGRAM");
		return;
	}
	finding_fix(found, "%s", cuts[usual].fix);
	if (cuts[usual].command)
		finding_command(found, "%s", cuts[usual].command);
}

static void check_uncalled(const struct survey *survey,
			   const struct tally *tally)
{
	const double share = survey_share(survey, tally->uncalled_weight);

	if (share < NOTABLE_SHARE)
		return;

	struct finding *found = report_note(
		survey, 100 * share,
		"%s of the time is in or under functions with no counted "
		"caller, such as " NAME ", so it is not in main's total.",
		PERCENT(share),
		tally->entries.at[tally->most_uncalled].function);

	finding_explain(found, "That is so for a thread's entry, and for code "
			       "that was compiled without -pg, as a static C "
			       "library is. Self times stand.");
	finding_fix(found, "Measure it with stacks");
	finding_command(found, "profkit record -- PROGRAM");
}

void check_estimated_callers(const struct survey *survey)
{
	if (!survey->has_arcs)
		return;

	AUTO(callgraph_free)
	struct callgraph *graph = callgraph_new(
		survey->prof, survey->request->event, KEY_FUNCTION);
	const struct tally *tally = graph->tally;
	AUTO_FREE uint32_t *callers =
		xcalloc(tally->entries.len, sizeof(*callers));
	const struct tally_entry *most = NULL;
	uint32_t count = 0;

	if (tally->totals != TOTALS_ESTIMATED)
		return;
	check_uncalled(survey, tally);
	vec_each (arc, &graph->arcs)
		callers[arc->callee] +=
			arc->caller != arc->callee && arc->cost.calls;
	for (size_t i = 0; i < tally->entries.len; i++) {
		const struct tally_entry *entry = &tally->entries.at[i];

		if (callers[i] > 1 &&
		    !survey->prof->frames.at[entry->frame].reason &&
		    (!most || entry->total.weight > most->total.weight)) {
			most = entry;
			count = callers[i];
		}
	}
	if (!most || survey_share(survey, most->total.weight) < 0.1)
		return;

	const double share = survey_share(survey, most->total.weight);
	struct finding *found = report_note(
		survey, 100 * share,
		"The %s in and under " NAME
		" is split among its %s as if every call cost the same.",
		PERCENT(share),
		function_name(survey->prof,
			      survey->prof->frames.at[most->frame].function),
		COUNT(count, "caller"));

	finding_explain(found, "If some calls do more work than others, the "
			       "callers' totals are wrong. Self times stand.");
	finding_fix(found, "Measure it with stacks");
	finding_command(found, "profkit record -- PROGRAM");
}

void check_no_call_counts(const struct survey *survey)
{
	if (!survey->has_arcs && !survey_is_reshaped(survey))
		finding_fix(
			report_note(survey, 0,
				    "No calls were counted, so there is no "
				    "call graph; the times stand."),
			"Compile every file with -pg, as well as linking with "
			"it. Calls that were inlined, or that come from a "
			"library as a thread's start does, are never counted.");
}

void check_racy_calls(const struct survey *survey)
{
	if (!survey_program_has(survey, TRAIT_CREATES_THREADS))
		return;

	struct finding *found =
		report_note(survey, NO_VALUE,
			    "The program can create threads, so its call "
			    "counts may be too low.");

	finding_explain(found, "A call is not counted while another thread's "
			       "is being counted. The ticks cover all threads, "
			       "but do not tell them apart.");
	finding_fix(found,
		    "Run with one thread for exact counts. To see each thread");
	finding_command(found, "profkit record -- PROGRAM");
}
