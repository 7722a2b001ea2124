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

struct time_budget budget_of(const struct survey *survey)
{
	const struct run_times *given = &survey->request->times;

	return (struct time_budget){
		.sampled_ns =
			survey->is_clock ||
					(survey->measure ==
						 MEASURE_ELAPSED_TIME &&
					 event_is_clock(survey->prof,
							survey->request->event))
				? survey->running.weight
				: 0,
		.cpu_ns = given->cpu_ns ?: budget_fact(survey, FACT_CPU_NS),
		.wall_ns = given->wall_ns ?: budget_fact(survey, FACT_WALL_NS),
		.period_ns = survey_period_ns(survey),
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

	return survey_has(survey, BY_MCOUNT) &&
	       (double)budget->cpu_ns < UNSAMPLED * (double)budget->wall_ns;
}

bool rows_are_missing(const struct survey *survey)
{
	return survey_alarmed(survey, AUDIT_PARTIAL_PROFILE) ||
	       survey_alarmed(survey, AUDIT_TRUNCATED_FILE);
}

bool skip_short_run(const struct survey *survey, double true_ns, double error)
{
	if (MAX(error, TIMING_ERROR_NS / true_ns) <= 1 - UNSAMPLED)
		return false;
	REPORT(survey, TOO_SHORT_TO_COMPARE);
	return true;
}

double budget_stated_rate(const struct survey *survey)
{
	const double period_ns = survey_period_ns(survey);

	return period_ns > 0 ? 1e9 / period_ns : 0;
}

double kernel_tick_near(double rate_hz)
{
	static const double usual[] = { 100, 250, 300, 1000 };

	for (size_t i = 0; i < ARRAY_LEN(usual); i++)
		if (fabs(rate_hz / usual[i] - 1) < 0.1)
			return usual[i];
	return 0;
}

bool rate_is_kernel_tick(double rate_hz)
{
	return fabs(rate_hz - kernel_tick_near(rate_hz)) < 0.02 * rate_hz;
}

static void skip_without_seconds(const struct survey *survey)
{
	if (survey->measure == MEASURE_WAITING)
		REPORT(survey, WAITS_OVERLAP);
	else if (survey->measure == MEASURE_MEMORY)
		REPORT(survey, NOT_TIME_BUT_MEMORY);
	else if (survey->measure == MEASURE_ELAPSED_TIME &&
		 budget_fact(survey, FACT_THREADS))
		REPORT(survey, NO_WALL_TIME);
	else if (survey->measure == MEASURE_ELAPSED_TIME)
		REPORT(survey, NO_THREAD_COUNT);
	else if (survey->method == EVENT_EXACT && survey->uncounted)
		REPORT(survey, COUNTED_EXACTLY, .count = survey->total.weight);
	else if (survey_has(survey, BY_MCOUNT))
		ADD(REPORT(survey, NO_SECONDS), GIVE_RATE);
	else if (survey_has(survey, BY_PERF) &&
		 survey->measure == MEASURE_CPU_TIME)
		ADD(REPORT(survey, NO_SECONDS), GIVE_RATE_OR_PERIODS);
	else if (survey_has(survey, BY_PERF))
		ADD(REPORT(survey, NO_SECONDS), CHOOSE_CLOCK);
	else if (!survey->uncounted &&
		 !strcmp(event_name(survey->prof, survey->request->event),
			 EVENT_SAMPLES))
		ADD(REPORT(survey, NO_SECONDS), GIVE_RATE_IF_SAMPLES);
	else
		REPORT(survey, NOT_A_TIME);
}

bool total_is_comparable(const struct survey *survey)
{
	if (survey_is_reshaped(survey))
		REPORT(survey, NOT_THE_WHOLE_RUN);
	else if (!survey->is_clock)
		skip_without_seconds(survey);
	return survey->is_clock && !survey_is_reshaped(survey);
}

bool samples_fill_the_run(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double room_ns = (double)budget->wall_ns *
			       (double)budget_fact(survey, FACT_THREADS);

	return room_ns > 0 && survey->total.samples >= MEANINGFUL_SAMPLES &&
	       fabs((double)budget->sampled_ns / room_ns - 1) < NOTABLE_SHARE;
}

double shared_timer_ceiling(const struct survey *survey)
{
	const double wall_ns = (double)survey->audit->budget.wall_ns;
	const double rate_hz =
		wall_ns > 0 ? (double)survey->total.samples * 1e9 / wall_ns : 0;

	return survey_has(survey, BY_SIGNAL) && survey->runs.len == 1 &&
			       rate_is_kernel_tick(rate_hz)
		       ? kernel_tick_near(rate_hz)
		       : 0;
}

bool timestamps_confirm_total(const struct survey *survey)
{
	return budget_cpu_is_sampled(survey) &&
	       (budget_fact(survey, FACT_GAP_NS) ||
		samples_fill_the_run(survey)) &&
	       !survey_alarmed(survey, AUDIT_PERIOD_MISMATCH);
}

bool duration_confirms_total(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;

	// No kernel is too slow for this rate. Other systems' timers also tick
	// for threads that wait.
	return budget_cpu_is_sampled(survey) && survey_has(survey, BY_SIGNAL) &&
	       budget_fact(survey, FACT_WALL_NS) &&
	       budget_stated_rate(survey) < 1.1 * SLOWEST_KERNEL_HZ &&
	       budget->sampled_ns / FEW_CPUS <= budget->wall_ns &&
	       survey_is_from_linux(survey);
}
