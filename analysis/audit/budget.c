#include "analysis/audit/budget.h"

// `time` cuts user and system time to hundredths of a second each.
#define TIMING_ERROR_NS 2e7

uint64_t budget_fact(const struct survey *survey, enum fact fact)
{
	size_t knowing = 0;
	const uint64_t sum = survey_fact(survey, fact, &knowing);
	// Unless runs are kept apart, some may hold only another event.
	const bool may_be_mixed = !survey->prof->detail.runs &&
				  survey->runs.len > 1 &&
				  survey->prof->events.len > 2;

	return knowing == survey->runs.len && !may_be_mixed ? sum : 0;
}

bool budget_cpu_is_sampled(const struct survey *survey)
{
	return !survey->request->times.cpu_ns &&
	       survey_fact(survey, FACT_CPU_IS_SAMPLED, NULL);
}

void budget_init(const struct survey *survey)
{
	const struct run_times *given = &survey->request->times;

	survey->audit->budget = (struct time_budget){
		.sampled_ns = survey->is_clock ? survey->running.weight : 0,
		.cpu_ns = given->cpu_ns ? given->cpu_ns
					: budget_fact(survey, FACT_CPU_NS),
		.wall_ns = given->wall_ns ? given->wall_ns
					  : budget_fact(survey, FACT_WALL_NS),
	};
}

double budget_noise_ns(const struct survey *survey, double true_ns)
{
	const double period_ns = survey_period_ns(survey);

	return 2 * sqrt(true_ns * period_ns) +
	       period_ns * (double)survey->runs.len + TIMING_ERROR_NS;
}

bool ticks_may_be_skewed_by_load(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;

	return survey_is_gprof(survey) &&
	       (double)budget->cpu_ns < UNSAMPLED * (double)budget->wall_ns;
}

bool total_is_comparable(const struct survey *survey)
{
	if (survey_is_reshaped(survey)) {
		report_skip(survey, NOT_THE_WHOLE_RUN, AUDIT_UNFILTERED);
		return false;
	}
	if (survey->is_clock)
		return true;

	const char *why = "this event's samples have no length in seconds";

	if (survey_is_gprof(survey))
		report_skip(survey, why, "Give the tick rate with --rate.");
	else
		finding_command(
			report_skip(
				survey, why,
				"Choose a clock with --event, or record one"),
			"perf record -e cpu-clock PROGRAM");
	return false;
}

bool timestamps_confirm_total(const struct survey *survey)
{
	return budget_cpu_is_sampled(survey) &&
	       budget_fact(survey, FACT_GAP_NS) &&
	       !survey_alarmed(survey, AUDIT_PERIOD_MISMATCH);
}
