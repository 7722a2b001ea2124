// A profile without samples, and why.
#include "analysis/audit/budget.h"

#define USUAL_TICK_NS 1e7

static void blame_timer_or_length(const struct survey *survey,
				  struct finding *found)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double period_ns = survey_period_ns(survey) > 0
					 ? survey_period_ns(survey)
					 : USUAL_TICK_NS;
	const double enough_ns =
		5 * period_ns * (double)MAX(survey->runs.len, 1U);
	const uint64_t longest_ns = budget->cpu_ns ?: budget->wall_ns;
	const double counting_ns = MCOUNT_NS * (double)survey->total.calls;

	if (survey_calls_library(survey) &&
	    (!longest_ns || (double)longest_ns > enough_ns))
		ADD(found, ALL_IN_LIBRARY);
	else if ((double)budget->cpu_ns > enough_ns)
		ADD(found, TIMER_STOPPED);
	else if (!longest_ns && counting_ns > enough_ns)
		ADD(found, TIMER_BROKEN, .ns = counting_ns,
		    .other_ns = MCOUNT_NS);
	else if (!longest_ns)
		ADD(found, PROBABLY_TOO_SHORT);
	else if ((double)longest_ns <= enough_ns)
		ADD(found, RUN_TOO_SHORT, .ns = (double)longest_ns,
		    .other_ns = survey_period_ns(survey));
	else
		ADD(found, WAITED_THROUGHOUT, .ns = (double)longest_ns);
}

static bool other_event_has_samples(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->events.len; i++)
		if (survey->samples_by_event[i])
			return true;
	return false;
}

static void explain_cause(const struct survey *survey, struct finding *found)
{
	if (survey_alarmed(survey, AUDIT_TRUNCATED_FILE)) {
		found->cause = AUDIT_TRUNCATED_FILE;
		verdict_add(found,
			    survey_fact(survey, FACT_UNFINISHED, NULL)
				    ? SAY_NONE_SAVED
				    : SAY_CUT_BEFORE_SAMPLES,
			    FIGURES());
	} else if (survey_is_reshaped(survey)) {
		ADD(found, ROWS_REMOVED);
	} else if (survey_fact(survey, FACT_NO_HISTOGRAM, NULL)) {
		ADD(found, NO_HISTOGRAM);
	} else if (survey_fact(survey, FACT_HAS_TRACE, NULL)) {
		ADD(found, ONLY_TRACE);
	} else if (other_event_has_samples(survey)) {
		ADD(found, OTHER_EVENT_HAS_SAMPLES);
	} else if (survey->measure == MEASURE_WAITING &&
		   survey->method == EVENT_ESTIMATED) {
		ADD(found, NO_WAITS);
	} else if (survey->measure == MEASURE_MEMORY) {
		ADD(found, NO_MEMORY);
	} else if (survey->measure == MEASURE_WAITING ||
		   survey->measure == MEASURE_SWITCHES ||
		   survey->method == EVENT_EXACT) {
		ADD(found, NO_OCCURRENCES);
	} else {
		blame_timer_or_length(survey, found);
	}
}

void check_no_samples(const struct survey *survey)
{
	if (survey->total.samples || survey->total.weight)
		return;
	if (survey->prof->events.at[survey->request->event].filtered.weight)
		REPORT(survey, ALL_FILTERED);
	else if (survey->total.calls)
		explain_cause(survey, REPORT(survey, ONLY_CALLS));
	else if (survey->measure == MEASURE_MEMORY ||
		 survey->measure == MEASURE_WAITING)
		explain_cause(survey, REPORT(survey, NOTHING_COUNTED));
	else
		explain_cause(survey, REPORT(survey, NO_SAMPLES));
}
