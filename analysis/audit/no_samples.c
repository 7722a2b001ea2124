// A profile without samples, and why.
#include "analysis/audit/advice.h"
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
	const uint64_t longest_ns =
		budget->cpu_ns ? budget->cpu_ns : budget->wall_ns;
	const double counting_ns = MCOUNT_NS * (double)survey->total.calls;

	if ((double)budget->cpu_ns > enough_ns) {
		finding_explain(found,
				"The run was long enough, with %s of CPU: the "
				"timer was stopped or its signal blocked, or "
				"all the work was in code that is not sampled, "
				"such as shared libraries under gprof.",
				DURATION(budget->cpu_ns));
		advise_recording(survey, found, "Measure it another way");
		return;
	}
	if (!longest_ns && counting_ns > enough_ns) {
		finding_explain(found,
				"Counting that many takes about %s, so the "
				"run was long enough for some. Either the "
				"system's timer does not work, as under WSL "
				"1, or all the work was in shared libraries.",
				DURATION(counting_ns));
		advise_recording(survey, found,
				 "Give it some seconds of work. If there are "
				 "still none, measure it another way");
		return;
	}
	if (!longest_ns)
		finding_explain(found,
				"Most likely the program computed for less "
				"than one sampling period, but a stopped timer "
				"looks the same; --cpu tells them apart.");
	else if ((double)longest_ns <= enough_ns)
		finding_explain(found,
				"The run was too short: it computed for %s at "
				"most, and a sample is taken every %s.",
				DURATION(longest_ns), DURATION(period_ns));
	else
		finding_explain(
			found,
			"The run took %s, so the program waited throughout, or "
			"its timer was stopped; --cpu tells them apart.",
			DURATION(longest_ns));
	advise_recording(survey, found,
			 "Give the program some seconds of work. If it mostly "
			 "waits, measure elapsed time");
}

static bool other_event_has_samples(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->events.len; i++)
		if (survey->samples_by_event[i])
			return true;
	return false;
}

static bool was_filtered(const struct survey *survey)
{
	return survey->prof->events.at[survey->request->event].filtered.weight;
}

static void explain_cause(const struct survey *survey, struct finding *found)
{
	if (was_filtered(survey)) {
		finding_fix(found,
			    "Loosen the filter; `profkit flat` on the whole "
			    "profile shows the names that it can match.");
	} else if (survey_alarmed(survey, AUDIT_TRUNCATED_FILE)) {
		found->cause = AUDIT_TRUNCATED_FILE;
		finding_explain(found,
				survey_fact(survey, FACT_UNFINISHED, NULL)
					? "The recording was never finished, "
					  "and none had been saved by then."
					: "The file ends before the first.");
		finding_fix(found, "Fix truncated-file first.");
	} else if (survey_is_reshaped(survey)) {
		finding_explain(
			found,
			"The stream had some, but their rows are missing.");
		finding_fix(found, "Use the whole stream, or loosen the script "
				   "that edits it.");
	} else if (survey_fact(survey, FACT_NO_HISTOGRAM, NULL)) {
		finding_explain(found,
				"The file has no histogram, which even the "
				"shortest run writes: it was cut off after its "
				"header, or its writer never set up sampling.");
		finding_fix(found, "Check that the disk had room, and that the "
				   "program was linked with -pg as well as "
				   "compiled with it. Then run it again.");
	} else if (survey_fact(survey, FACT_HAS_TRACE, NULL)) {
		finding_explain(found, "The file holds a hardware trace.");
		advise_on_trace(survey, found);
	} else if (other_event_has_samples(survey)) {
		finding_explain(found, "This event has none, but another has.");
		finding_fix(found, "Choose it with --event; to list them");
		finding_command(found, "profkit flat --by event %s",
				survey->inputs);
	} else {
		blame_timer_or_length(survey, found);
	}
}

static const char *headline_of(const struct survey *survey)
{
	if (was_filtered(survey))
		return "The profile had samples, but all were filtered out.";
	if (survey->total.calls)
		return "Calls were counted, but there are no samples to say "
		       "where the time went.";
	return "There are no samples, so nothing can be said of where the time "
	       "went.";
}

void check_no_samples(const struct survey *survey)
{
	if (survey->total.samples || survey->total.weight)
		return;

	struct finding *found =
		report_doubt(survey, DOUBT_LEFT_OUT, WHOLE_PROFILE, "%s",
			     headline_of(survey));

	found->value = 0;
	finding_is_certain(found);
	if (survey->total.calls &&
	    !survey_alarmed(survey, AUDIT_TRUNCATED_FILE))
		finding_explain(found, "The counts of its %s stand.",
				COUNT(survey->total.calls, "call"));
	explain_cause(survey, found);
}
