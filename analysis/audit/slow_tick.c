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

static void report_rate(const struct survey *survey, enum statement_id id,
			double true_ns, double true_hz)
{
	struct finding *found = report(
		survey, id,
		FIGURES(.number = true_ns /
				  (double)survey->audit->budget.sampled_ns,
			.ns = true_ns,
			.other_ns = (double)measured_cpu_ns(survey),
			.other_number = true_hz,
			.hz = budget_stated_rate(survey)));

	if (!measured_cpu_ns(survey))
		ADD(found, WAITING_LOOKS_ALIKE);
	ADD(found, CORRECT_RATE, .number = true_hz);
}

void check_slow_tick(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double stated_hz = budget_stated_rate(survey);
	const uint64_t cpu_ns = measured_cpu_ns(survey);
	const double true_ns = (double)(cpu_ns ? cpu_ns : budget->wall_ns);

	// Only a timer of CPU time is bound to the kernel's tick.
	if (!survey_has(survey, BY_SIGNAL) ||
	    survey->measure == MEASURE_ELAPSED_TIME ||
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
	const double slip =
		falls_short && (cpu_ns || survey_has(survey, BY_MCOUNT))
			? round_factor_near(survey, factor)
			: 0;

	if (tick_hz > 0)
		report_rate(survey,
			    cpu_ns ? SAY_KERNEL_TICK_LIMITS
				   : SAY_KERNEL_TICK_MAY_LIMIT,
			    true_ns, tick_hz);
	else if (slip > 0)
		report_rate(survey, SAY_RATE_SLIPPED, true_ns,
			    stated_hz / slip);
	else if (!cpu_ns && stated_hz > 1.1 * FASTEST_KERNEL_HZ &&
		 !survey_has(survey, BY_MCOUNT))
		REPORT(survey, RATE_BEYOND_KERNEL, .hz = stated_hz);
	else if (!cpu_ns && shared_timer_ceiling(survey) > 1.1 * stated_hz)
		REPORT(survey, MAY_BE_AT_CEILING,
		       .hz = shared_timer_ceiling(survey));
}
