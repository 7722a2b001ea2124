// The part of the run's CPU and wall time that is in no row.
#include "analysis/audit/budget.h"

#define BLOCKED 0.7
// Starting any program can involve this much waiting.
#define TRIVIAL_WAIT_NS 5e7
#define WRAP_TICKS 65536.0
// A call of glibc 2.36's mcount on x86-64.
#define MCOUNT_NS 8.0

// Whether rows are known to be missing, so that the total is only a floor.
static bool is_incomplete(const struct survey *survey)
{
	return audit_alarms_of(survey->audit, AUDIT_PARTIAL_PROFILE) ||
	       audit_alarms_of(survey->audit, AUDIT_TRUNCATED_FILE);
}

static bool check_wrap(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double period_ns = survey_period_ns(survey);

	if (!survey_is_gprof(survey) || period_ns <= 0)
		return false;

	const double ticks = (double)budget->cpu_ns / period_ns;
	const double absent = ticks - (double)budget->sampled_ns / period_ns;
	const double wraps = round(absent / WRAP_TICKS);

	// In a very long run, a wider margin would match any shortfall.
	if (wraps < 1 ||
	    fabs(absent - wraps * WRAP_TICKS) > MIN(0.02 * ticks, 2000)) {
		audit_report(survey->audit, AUDIT_COUNTER_WRAP, SEVERITY_OK, 0,
			     "No multiple of 65,536 ticks is missing.");
		return false;
	}

	struct finding *found = audit_report(
		survey->audit, AUDIT_COUNTER_WRAP, SEVERITY_ERROR, wraps,
		"The profile lacks %s of the run's %s of CPU, which is %s "
		"times 65,536 ticks: a counter overflowed.",
		DURATION(absent * period_ns), DURATION(budget->cpu_ns),
		NUMBER(wraps));

	finding_explain(found, "gmon.out's counters have 16 bits, so the very "
			       "hottest spot starts again from zero and may "
			       "look cold. Neither totals nor shares stand.");
	finding_fix(found,
		    "Keep each run under %s of CPU and sum the files, or use: "
		    "profkit record -- PROGRAM",
		    DURATION(WRAP_TICKS * period_ns));
	return true;
}

static void explain_gprof_gap(const struct survey *survey,
			      struct finding *found)
{
	const bool is_static = survey_program_has(survey, TRAIT_STATIC);
	const double mcount_ns = MCOUNT_NS * (double)survey->total.calls;

	finding_explain(found,
			"gprof's timer misses %schild processes, and "
			"code that blocks its signal or resets it.",
			is_static ? "" : "shared libraries (libc too), ");
	if (!is_static &&
	    mcount_ns > 0.2 * (double)survey->audit->budget.unsampled_ns)
		finding_explain(found,
				"Counting %s, which libc does for -pg, may "
				"itself have taken %s.",
				COUNT(survey->total.calls, "call"),
				DURATION(mcount_ns));
	if (budget_may_be_crowded(survey))
		finding_explain(found, "It can also miss work done in short "
				       "spurts between waits.");
	finding_fix(found, "%s: profkit record -- PROGRAM",
		    is_static ? "Sample all of it"
			      : "Link with -static to see libraries, or sample "
				"all of it");
}

static void report_unsampled(const struct survey *survey)
{
	struct time_budget *budget = &survey->audit->budget;

	budget->unsampled_ns = budget->cpu_ns - budget->sampled_ns;

	const double share =
		(double)budget->unsampled_ns / (double)budget->cpu_ns;
	struct finding *found = audit_report(
		survey->audit, AUDIT_UNSAMPLED_CPU, SEVERITY_WARNING,
		100 * share,
		"The run used %s of CPU, but the profile holds only %s: %s of "
		"it is in no row.",
		DURATION(budget->cpu_ns), DURATION(budget->sampled_ns),
		PERCENT(share));

	if (survey_is_gprof(survey)) {
		explain_gprof_gap(survey, found);
	} else if (survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL)) {
		finding_explain(found, "Most likely it was spent in the "
				       "kernel, which was not sampled.");
		finding_fix(found, "Record as root and without \":u\", or use: "
				   "profkit record -- PROGRAM");
	} else {
		finding_explain(found, "Samples were lost, some processes were "
				       "not followed, or the CPU time includes "
				       "the profiler's own.");
		finding_fix(found, "Time the program alone, or use: profkit "
				   "record -- PROGRAM");
	}
	finding_explain(found, "Shares are of the sampled part only, so the "
			       "real hot spot may be absent.");
}

static void check_unsampled(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double cpu_ns = (double)budget->cpu_ns;
	const double sampled_ns = (double)budget->sampled_ns;

	if (budget_timestamps_vouch(survey) && !is_incomplete(survey) &&
	    !survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL) &&
	    !audit_alarms_of(survey->audit, AUDIT_LOST_SAMPLES) &&
	    !audit_alarms_of(survey->audit, AUDIT_THROTTLED)) {
		audit_report(survey->audit, AUDIT_UNSAMPLED_CPU, SEVERITY_OK,
			     NO_VALUE,
			     "User and kernel time were sampled evenly.");
	} else if (!budget->cpu_ns || budget_cpu_is_sampled(survey)) {
		audit_skip(survey->audit, AUDIT_UNSAMPLED_CPU, NO_CPU_TIME,
			   GIVE_TIMES);
		if (survey_is_gprof(survey))
			audit_skip(survey->audit, AUDIT_COUNTER_WRAP,
				   NO_CPU_TIME, GIVE_TIMES);
	} else if (is_incomplete(survey)) {
		audit_skip(survey->audit, AUDIT_UNSAMPLED_CPU,
			   "rows are missing, so the total is too low anyway",
			   "Audit the whole file.");
	} else if (check_wrap(survey)) {
		survey->audit->budget.unsampled_ns =
			budget->cpu_ns - budget->sampled_ns;
	} else if (sampled_ns < UNSAMPLED * cpu_ns &&
		   cpu_ns - sampled_ns > budget_noise_ns(survey, cpu_ns)) {
		report_unsampled(survey);
	} else {
		audit_report(survey->audit, AUDIT_UNSAMPLED_CPU, SEVERITY_OK,
			     100 * MAX(1 - sampled_ns / cpu_ns, 0),
			     "The profile holds %s for the run's %s of CPU.",
			     DURATION(sampled_ns), DURATION(cpu_ns));
	}
}

static bool has_wall_event(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->events.len; i++)
		if (survey->samples_by_event[i] &&
		    event_is_wall(survey->prof, i))
			return true;
	return false;
}

static void report_waiting(const struct survey *survey, uint64_t busy_ns,
			   bool is_exact)
{
	struct time_budget *budget = &survey->audit->budget;
	const bool can_see = has_wall_event(survey);

	budget->waiting_ns = budget->wall_ns - busy_ns;

	const double share =
		(double)budget->waiting_ns / (double)budget->wall_ns;
	struct finding *found = audit_report(
		survey->audit, AUDIT_BLOCKED_TIME,
		can_see ? SEVERITY_NOTE : SEVERITY_WARNING, 100 * share,
		"The run took %s but %s only %s: the other %s (%s) is in no "
		"row.",
		DURATION(budget->wall_ns),
		is_exact ? "computed for" : "was sampled for",
		DURATION(busy_ns), DURATION(budget->waiting_ns),
		PERCENT(share));

	finding_explain(found,
			"This clock stops while the program waits (in read, "
			"recv, select, sleep or a lock) or is kept off the CPU "
			"by other programs%s. The figures stand as CPU time, "
			"not as elapsed time.",
			is_exact ? ""
				 : "; some may also be CPU time that was not "
				   "sampled, which --cpu would tell");
	if (can_see)
		finding_fix(found,
			    "See the waiting: profkit flat --event wall "
			    "--total %s",
			    survey->inputs);
	else
		finding_fix(found, "Measure elapsed time: profkit record -- "
				   "PROGRAM; profkit flat --total "
				   "profkit.samples");
}

static void check_waiting(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const bool is_exact = budget->cpu_ns && !budget_cpu_is_sampled(survey);
	const uint64_t busy_ns =
		budget->cpu_ns ? budget->cpu_ns : budget->sampled_ns;
	const double wall_ns = (double)budget->wall_ns;
	const double waiting_ns = wall_ns - (double)busy_ns;
	const bool has_true_samples =
		(budget->cpu_ns || survey->is_clock) &&
		!is_incomplete(survey) &&
		!audit_alarms_of(survey->audit, AUDIT_PERIOD_MISMATCH) &&
		!audit_alarms_of(survey->audit, AUDIT_BAD_RATE) &&
		!audit_alarms_of(survey->audit, AUDIT_INFLATED_TOTAL);

	if (!budget->wall_ns || !(is_exact || has_true_samples))
		audit_skip(survey->audit, AUDIT_BLOCKED_TIME,
			   budget->wall_ns ? NO_CPU_TIME
					   : "the run's wall time is not known",
			   GIVE_TIMES);
	else if ((double)busy_ns < BLOCKED * wall_ns &&
		 waiting_ns >
			 TRIVIAL_WAIT_NS * (double)MAX(survey->runs.len, 1U) +
				 (is_exact ? 0
					   : budget_noise_ns(survey, wall_ns)))
		report_waiting(survey, busy_ns, is_exact);
	else
		audit_report(survey->audit, AUDIT_BLOCKED_TIME, SEVERITY_OK,
			     100 * MAX(waiting_ns / wall_ns, 0),
			     "The run computed for %s in its %s.",
			     DURATION(busy_ns), DURATION(wall_ns));
}

static void skip_totals(const struct survey *survey, const char *why,
			const char *fix)
{
	audit_skip(survey->audit, AUDIT_INFLATED_TOTAL, why, fix);
	audit_skip(survey->audit, AUDIT_UNSAMPLED_CPU, why, fix);
}

void audit_totals(struct survey *survey)
{
	const bool may_hide_waiting =
		!survey->is_wall &&
		!survey_fact(survey, FACT_SYSTEM_WIDE, NULL);

	if (survey_is_reshaped(survey)) {
		const char *why =
			"the rows are no longer those of the whole run";
		const char *fix = "Audit the profile before it is filtered.";

		skip_totals(survey, why, fix);
		if (may_hide_waiting)
			audit_skip(survey->audit, AUDIT_BLOCKED_TIME, why, fix);
		return;
	}
	if (survey->is_clock) {
		audit_inflation(survey);
		check_unsampled(survey);
	} else {
		skip_totals(survey,
			    "this event's samples have no length in seconds",
			    survey_is_gprof(survey)
				    ? "Give the tick rate with --rate."
				    : "Choose a clock with --event, or record "
				      "one: perf record -e cpu-clock PROGRAM");
	}
	if (may_hide_waiting)
		check_waiting(survey);
}
