// Whether call counts tell who called whom.
#include "analysis/audit/advice.h"
#include "analysis/callgraph.h"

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
		words_of_name(tally->entries.at[tally->most_uncalled].function)
			.text);

	finding_explain(found, "That is so for a thread's entry, and for code "
			       "that was compiled without -pg, as a static C "
			       "library is. Self times stand.");
	advise_recording(survey, found, "Measure it with stacks");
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
		FUNCTION(survey->prof,
			 survey->prof->frames.at[most->frame].function),
		COUNT(count, "caller"));

	finding_explain(found, "If some calls do more work than others, the "
			       "callers' totals are wrong. Self times stand.");
	advise_recording(survey, found, "Measure it with stacks");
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
	advise_recording(
		survey, found,
		"Run with one thread for exact counts, or see each thread");
}
