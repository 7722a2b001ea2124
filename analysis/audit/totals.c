// The part of the run's CPU and wall time that is in no row.
#include "analysis/audit/budget.h"

#define BLOCKED 0.7
// Starting any program can involve this much waiting.
#define TRIVIAL_WAIT_NS 5e7
#define WRAP_TICKS 65536.0
#define WRAP_CALLS 0x1p32

// A gmon.out counts each arc's calls in 32 bits.
static void check_call_wrap(const struct survey *survey)
{
	const struct profile *prof = survey->prof;

	if (survey->runs.len > 1 || !survey_has(survey, HAS_HISTOGRAM) ||
	    (double)survey->total.calls < WRAP_CALLS / 2)
		return;
	vec_each (row, &prof->rows) {
		if ((double)row->cost.calls < WRAP_CALLS / 2)
			continue;
		REPORT(survey, CALLS_NEAR_LIMIT,
		       .function = survey_function(
			       survey,
			       stack_frame(prof, row->stack)->function));
		return;
	}
}

void check_counter_wrap(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double period_ns = survey_period_ns(survey);

	check_call_wrap(survey);
	if (period_ns <= 0 || survey_is_reshaped(survey) ||
	    rows_are_missing(survey))
		return;
	if (!budget->cpu_ns) {
		REPORT(survey, NO_CPU_TIME);
		return;
	}

	const double ticks = (double)budget->cpu_ns / period_ns;
	const double absent = ticks - (double)budget->sampled_ns / period_ns;
	const double wraps = round(absent / WRAP_TICKS);

	// In a very long run, a wider margin would match any shortfall.
	if (wraps < 1 ||
	    fabs(absent - wraps * WRAP_TICKS) > MIN(0.02 * ticks, 2000))
		REPORT(survey, NO_WRAP);
	else
		REPORT(survey, COUNTER_WRAPPED, .number = wraps,
		       .ns = absent * period_ns,
		       .other_ns = WRAP_TICKS * period_ns);
}

static void explain_gap(const struct survey *survey, struct finding *found,
			double gap_ns)
{
	const double mcount_ns = MCOUNT_NS * (double)survey->total.calls;
	const double ceiling_hz = shared_timer_ceiling(survey);

	// One busy thread at 100 Hz gives as many, and other threads none.
	if (ceiling_hz > 1.1 * budget_stated_rate(survey))
		ADD(found, AT_CEILING, .hz = ceiling_hz);
	else if (survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL))
		ADD(found, SPENT_IN_KERNEL);
	else if (!survey_has(survey, BY_SIGNAL))
		ADD(found, LOST_OR_NOT_FOLLOWED);
	else if (!survey_has(survey, BY_MCOUNT))
		ADD(found, MISSES_THREADS);
	else if (survey->audit->is_static)
		ADD(found, MISSES_CHILDREN);
	else
		ADD(found, MISSES_LIBRARIES, .count = survey->total.calls,
		    .ns = mcount_ns > 0.2 * gap_ns ? mcount_ns : 0,
		    .other_ns = MCOUNT_NS);
	if (survey_calls_library(survey))
		ADD(found, CALLS_LIBRARY);
	if (ticks_may_be_skewed_by_load(survey))
		ADD(found, MISSES_SPURTS);
	ADD(found, HOT_SPOT_MAY_BE_ABSENT);
}

static void report_unsampled(const struct survey *survey, double gap_ns)
{
	struct finding *found = REPORT(
		survey, CPU_UNSAMPLED,
		.extent.share = gap_ns / (double)survey->audit->budget.cpu_ns);

	if (!survey->total.weight)
		found->cause = AUDIT_NO_SAMPLES;
	else if (survey_alarmed(survey, AUDIT_LOST_SAMPLES))
		found->cause = AUDIT_LOST_SAMPLES;
	else if (survey_alarmed(survey, AUDIT_THROTTLED))
		found->cause = AUDIT_THROTTLED;
	explain_gap(survey, found, gap_ns);
}

// Only the run's CPU time could show how much libraries and children took.
static void add_omissions(const struct survey *survey, struct finding *found)
{
	if (survey_has(survey, BY_MCOUNT) && !survey->audit->is_static)
		ADD(found, OMITS_LIBRARIES);
	if (survey_program_has(survey, TRAIT_FORKS))
		ADD(found, OMITS_CHILDREN);
}

// A gap that could be noise could also be what the profiler cannot see. A busy
// machine can hide one, by charging the program too many ticks.
static void report_held(const struct survey *survey, double gap)
{
	struct finding *found = REPORT(survey, HOLDS_CPU, .extent.share = gap);

	if (gap >= NOTABLE_SHARE || ticks_may_be_skewed_by_load(survey))
		add_omissions(survey, found);
}

static bool samples_are_missing(const struct survey *survey)
{
	return rows_are_missing(survey) ||
	       survey_alarmed(survey, AUDIT_LOST_SAMPLES) ||
	       survey_alarmed(survey, AUDIT_THROTTLED);
}

// With no CPU time of its own, a file can show that its clock kept pace. What
// its producer cannot see is a caveat of other findings.
static bool shows_no_gap(const struct survey *survey)
{
	return (timestamps_confirm_total(survey) ||
		duration_confirms_total(survey)) &&
	       !samples_are_missing(survey) &&
	       !survey_finding(survey, AUDIT_SLOW_TICK);
}

// A gap within chance is still real if the calls show where it went.
static bool gap_is_real(const struct survey *survey, double gap_ns,
			double cpu_ns)
{
	return gap_ns >= NOTABLE_SHARE * cpu_ns &&
	       gap_ns > budget_noise_ns(survey, survey_calls_library(survey)
							? 0
							: cpu_ns);
}

void check_unsampled_cpu(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const struct finding *slow = survey_finding(survey, AUDIT_SLOW_TICK);
	const double cpu_ns = (double)budget->cpu_ns;
	const double gap_ns = cpu_ns - (double)budget->sampled_ns;

	// Only the other check on totals can say anything of elapsed time.
	if ((survey->measure == MEASURE_ELAPSED_TIME && !survey->is_wall) ||
	    !total_is_comparable(survey) ||
	    survey_alarmed(survey, AUDIT_COUNTER_WRAP) ||
	    (slow && slow->severity == SEVERITY_ERROR))
		return;
	if (shows_no_gap(survey))
		REPORT(survey, SAMPLED_EVENLY);
	else if (!budget->cpu_ns || budget_cpu_is_sampled(survey))
		add_omissions(survey, REPORT(survey, NO_CPU_TIME));
	else if (rows_are_missing(survey))
		REPORT(survey, TOTAL_IS_A_FLOOR);
	else if (gap_is_real(survey, gap_ns, cpu_ns))
		report_unsampled(survey, gap_ns);
	else if (!skip_short_run(survey, cpu_ns, gap_ns / cpu_ns))
		report_held(survey, MAX(gap_ns / cpu_ns, 0));
}

static bool has_wall_event(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->events.len; i++)
		if (survey->samples_by_event[i] &&
		    event_is_wall(survey->prof, i))
			return true;
	return false;
}

static void report_waiting(const struct survey *survey, double busy_ns,
			   bool is_exact)
{
	const double wall_ns = (double)survey->audit->budget.wall_ns;
	struct finding *found = report(
		survey,
		has_wall_event(survey) ? SAY_WAITED_IN_OTHER_EVENT : SAY_WAITED,
		FIGURES(.extent.share = 1 - busy_ns / wall_ns,
			.ns = wall_ns - busy_ns,
			.other_ns = is_exact ? busy_ns : 0,
			.third_ns = busy_ns));

	if (!is_exact)
		ADD(found, MAY_BE_UNSAMPLED);
	if (!is_exact && survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL))
		ADD(found, KERNEL_IS_UNSAMPLED);
}

static void check_waiting(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const bool is_exact = budget->cpu_ns && !budget_cpu_is_sampled(survey);
	const uint64_t busy_ns = budget->cpu_ns ?: budget->sampled_ns;
	const double wall_ns = (double)budget->wall_ns;
	const double waiting_ns = wall_ns - (double)busy_ns;
	const bool has_true_samples =
		(budget->cpu_ns || survey->is_clock) &&
		!samples_are_missing(survey) &&
		// Throttling lowers a frequency without a pause to show for it.
		(survey->is_clock ||
		 !survey_fact(survey, FACT_THROTTLES, NULL)) &&
		!survey_alarmed(survey, AUDIT_PERIOD_MISMATCH) &&
		!survey_alarmed(survey, AUDIT_BAD_RATE) &&
		!survey_alarmed(survey, AUDIT_INFLATED_TOTAL);

	if (!is_exact && survey_alarmed(survey, AUDIT_SLOW_TICK))
		REPORT(survey, RATE_IN_DOUBT);
	else if (!budget->wall_ns)
		REPORT(survey, NO_WALL_TIME);
	else if (!is_exact && !has_true_samples)
		REPORT(survey, NO_CPU_TIME);
	else if ((double)busy_ns >= BLOCKED * wall_ns)
		REPORT(survey, HARDLY_WAITED,
		       .extent.share = MAX(waiting_ns / wall_ns, 0),
		       .ns = (double)busy_ns);
	else if (waiting_ns >
		 TRIVIAL_WAIT_NS * (double)MAX(survey->runs.len, 1U) +
			 (is_exact ? 0 : budget_noise_ns(survey, wall_ns)))
		report_waiting(survey, (double)busy_ns, is_exact);
	else
		REPORT(survey, TOO_SHORT_TO_COMPARE);
}

void check_blocked_time(const struct survey *survey)
{
	// Counters of the processor stop while it waits, as a CPU clock does.
	const bool stops_in_waits = survey->measure == MEASURE_CPU_TIME ||
				    (survey->measure == MEASURE_COUNT &&
				     (survey_has(survey, BY_PERF | BY_MCOUNT) ||
				      !survey->uncounted));

	if (survey->measure == MEASURE_SWITCHES)
		REPORT(survey, COUNTS_SWITCHES,
		       .count = has_wall_event(survey));
	if (!stops_in_waits || survey_fact(survey, FACT_SYSTEM_WIDE, NULL))
		return;
	if (survey_is_reshaped(survey))
		REPORT(survey, NOT_THE_WHOLE_RUN);
	else
		check_waiting(survey);
}
