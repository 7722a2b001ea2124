#include "analysis/audit/budget.h"

#include "analysis/audit/advice.h"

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

bool ticks_are_signals(const struct survey *survey)
{
	return survey_is_gprof(survey) ||
	       (survey_has(survey, BY_SIGNAL) &&
		survey_has(survey, NAMES_PLACEHOLDERS)) ||
	       survey_has(survey, MAY_TICK_BY_WALL);
}

bool ticks_may_be_skewed_by_load(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;

	return survey_is_gprof(survey) &&
	       (double)budget->cpu_ns < UNSAMPLED * (double)budget->wall_ns;
}

bool rows_are_missing(const struct survey *survey)
{
	return survey_alarmed(survey, AUDIT_PARTIAL_PROFILE) ||
	       survey_alarmed(survey, AUDIT_TRUNCATED_FILE);
}

struct finding *skip_total(const struct survey *survey, const char *why,
			   const char *fix)
{
	struct finding *found = report_skip(survey, why, fix);

	finding_leaves_unchecked(found, HARMS_TOTALS);
	return found;
}

bool skip_short_run(const struct survey *survey, double true_ns, double error)
{
	if (MAX(error, TIMING_ERROR_NS / true_ns) <= 1 - UNSAMPLED)
		return false;
	skip_total(survey, TOO_SHORT, GIVE_WORK);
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

static void skip_without_seconds(const struct survey *survey)
{
	const struct event *event =
		&survey->prof->events.at[survey->request->event];
	const char *why = "this event's samples have no length in seconds";

	if (survey_is_gprof(survey))
		skip_total(survey, why, "Give the tick rate with --rate.");
	else if (survey_has(survey, HIDES_LOSSES) &&
		 strstr(survey_text(survey, event->name), "-clock"))
		finding_command(skip_total(survey, why,
					   "Give their rate with --rate, or "
					   "print their periods"),
				"perf script -F +period");
	else if (survey_is_from_perf(survey))
		finding_command(skip_total(survey, why,
					   "Choose a clock with --event, or "
					   "record one"),
				"perf record -e cpu-clock PROGRAM");
	else if (survey_has(survey, NAMES_PROCESS_AS_FRAME) &&
		 !survey->uncounted)
		skip_total(survey, why,
			   "If the counts are samples, give their rate with "
			   "--rate.");
	else
		skip_total(survey, "this event is not known to be a time",
			   "Compare the total with a measurement of your own.");
}

bool total_is_comparable(const struct survey *survey)
{
	if (survey_is_reshaped(survey)) {
		skip_total(survey, NOT_THE_WHOLE_RUN, AUDIT_UNFILTERED);
		return false;
	}
	if (survey->is_clock)
		return true;

	skip_without_seconds(survey);
	return false;
}

bool timestamps_confirm_total(const struct survey *survey)
{
	return budget_cpu_is_sampled(survey) &&
	       budget_fact(survey, FACT_GAP_NS) &&
	       !survey_alarmed(survey, AUDIT_PERIOD_MISMATCH);
}
