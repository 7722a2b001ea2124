// Fewer ticks than the stated rate implies, by a factor that betrays the cause.
#include "analysis/audit/budget.h"

#define FASTEST_KERNEL_HZ 1000.0

// A pprof file's CPU time is only the sum of its ticks.
static uint64_t measured_cpu_ns(const struct survey *survey)
{
	return budget_cpu_is_sampled(survey) ? 0 : survey->audit->budget.cpu_ns;
}

// Whether the shortfall is by a factor that a slip in a rate or a unit gives.
static double round_factor_near(const struct survey *survey, double factor)
{
	static const double factors[] = { 10, 100, 1000 };
	const double chance = 2 / sqrt((double)survey->total.samples);

	for (size_t i = 0; i < ARRAY_LEN(factors); i++)
		if (fabs(factor / factors[i] - 1) < MIN(0.02 + chance, 0.08))
			return factors[i];
	return 0;
}

static struct finding *report_rate(const struct survey *survey, double factor,
				   double true_hz)
{
	const struct time_budget *budget = &survey->audit->budget;
	struct finding *found = report_doubt(
		survey, DOUBT_SCALE, WHOLE_PROFILE,
		"The profile holds %s for a run of %s%s, as if ticks came %s "
		"times a second, not the %s that it states.",
		DURATION(budget->sampled_ns),
		DURATION(factor * (double)budget->sampled_ns),
		measured_cpu_ns(survey) ? " of CPU" : "", NUMBER(true_hz),
		NUMBER(budget_stated_rate(survey)));

	found->value = factor;
	return found;
}

static void advise_true_rate(const struct survey *survey, struct finding *found,
			     double true_hz)
{
	finding_explain(
		found,
		"%s every function is scaled alike, and the shares stand.",
		found->severity == SEVERITY_ERROR
			? "But"
			: "If the rate is the cause,");
	if (!measured_cpu_ns(survey))
		finding_fix(
			found,
			"Waiting would look the same; --cpu tells them apart.");
	finding_fix(found, "To correct the seconds");
	finding_command(found, "profkit flat --rate %s %s", NUMBER(true_hz),
			survey->inputs);
}

// No kernel can have kept up, whatever the run's times were.
static void check_stated_rate(const struct survey *survey, double stated_hz)
{
	if (stated_hz <= 1.1 * FASTEST_KERNEL_HZ || survey_is_gprof(survey))
		return;

	struct finding *found = report_note(
		survey, NO_VALUE,
		"The profile states %s ticks a second; a timer that sends "
		"signals gives 1000 at most, and often 250.",
		NUMBER(stated_hz));

	finding_leaves_unchecked(found, HARMS_TOTALS);
	finding_explain(found, "If that is how it was made, the seconds are "
			       "too low. The shares stand.");
	finding_fix(found, GIVE_TIMES);
}

void check_slow_tick(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double stated_hz = budget_stated_rate(survey);
	const uint64_t cpu_ns = measured_cpu_ns(survey);
	const double true_ns = (double)(cpu_ns ? cpu_ns : budget->wall_ns);

	if (!ticks_are_signals(survey) ||
	    survey->total.samples < MEANINGFUL_SAMPLES || stated_hz <= 0 ||
	    survey_is_reshaped(survey) || rows_are_missing(survey) ||
	    survey_alarmed(survey, AUDIT_COUNTER_WRAP))
		return;

	const double factor = true_ns / (double)budget->sampled_ns;
	const bool falls_short = factor * UNSAMPLED > 1 &&
				 true_ns - (double)budget->sampled_ns >
					 budget_noise_ns(survey, true_ns);
	const double tick_hz =
		falls_short ? kernel_tick_near(stated_hz / factor) : 0;
	// A server's profile often lasts ten times as long as its work.
	const double slip = falls_short && (cpu_ns || survey_is_gprof(survey))
				    ? round_factor_near(survey, factor)
				    : 0;

	if (tick_hz > 0) {
		struct finding *found = report_rate(survey, factor, tick_hz);

		if (cpu_ns)
			finding_is_certain(found);
		finding_explain(found,
				"A tick is a signal, and the kernel sends no "
				"more of them than it has ticks of its own.");
		advise_true_rate(survey, found, tick_hz);
	} else if (slip > 0) {
		struct finding *found =
			report_rate(survey, factor, stated_hz / slip);

		finding_explain(found, "So round a factor suggests a wrong "
				       "rate in the header.");
		advise_true_rate(survey, found, stated_hz / slip);
	} else if (!cpu_ns) {
		check_stated_rate(survey, stated_hz);
	}
}
