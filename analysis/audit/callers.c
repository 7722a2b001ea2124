// Whether call counts tell who called whom.
#include "analysis/audit/rules.h"
#include "analysis/callgraph.h"

static void check_uncalled(const struct survey *survey,
			   const struct tally *tally)
{
	const double share = survey_share(survey, tally->uncalled_weight);

	if (share >= NOTABLE_SHARE)
		REPORT(survey, NO_COUNTED_CALLER, .extent.share = share,
		       .function = tally->entries.at[tally->most_uncalled]
					   .function);
}

void check_estimated_callers(const struct survey *survey)
{
	const struct callgraph *graph = survey->calls;

	if (!graph)
		return;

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
	if (most && survey_share(survey, most->total.weight) >= 0.1)
		REPORT(survey, SPLIT_BY_CALLS,
		       .extent.share = survey_share(survey, most->total.weight),
		       .count = count,
		       .function = survey_function(
			       survey,
			       survey->prof->frames.at[most->frame].function));
}

void check_no_call_counts(const struct survey *survey)
{
	if (!survey->has_arcs && !survey_is_reshaped(survey))
		report(survey,
		       survey_program_has(survey, TRAIT_INSTRUMENTED)
			       ? SAY_NO_CALLS_KEPT
			       : SAY_NO_CALLS,
		       FIGURES());
}

void check_racy_calls(const struct survey *survey)
{
	if (survey_program_has(survey, TRAIT_CREATES_THREADS))
		REPORT(survey, RACY_CALLS);
}

void check_lost_calls(const struct survey *survey)
{
	size_t knowing = 0;
	const uint64_t lost =
		survey_fact(survey, FACT_UNCOUNTED_CALLS, &knowing);
	const uint64_t untimed = survey_fact(survey, FACT_UNTIMED_CALLS, NULL);
	const uint64_t unwrapped = survey_fact(survey, FACT_UNWRAPPED, NULL);

	if (lost)
		REPORT(survey, CALLS_UNCOUNTED, .count = lost);
	if (untimed)
		REPORT(survey, CALLS_UNTIMED, .count = untimed);
	if (unwrapped)
		REPORT(survey, CALLS_UNWRAPPED, .count = unwrapped);
	if (knowing && survey->has_arcs && !lost && !untimed && !unwrapped)
		REPORT(survey, ALL_CALLS_COUNTED);
}
