// The part of the run's CPU and wall time that is in no row.
#include "analysis/audit/advice.h"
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
		finding_fix(
			report_note(survey, NO_VALUE,
				    "The calls of " NAME
				    " are so near the file's limit of 2^32 "
				    "that some counts may have overflowed.",
				    FUNCTION(prof, stack_frame(prof, row->stack)
							   ->function)),
			"For exact calls, sum several shorter runs.");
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
		report_skip(survey, NO_CPU_TIME, GIVE_TIMES);
		return;
	}

	const double ticks = (double)budget->cpu_ns / period_ns;
	const double absent = ticks - (double)budget->sampled_ns / period_ns;
	const double wraps = round(absent / WRAP_TICKS);

	// In a very long run, a wider margin would match any shortfall.
	if (wraps < 1 ||
	    fabs(absent - wraps * WRAP_TICKS) > MIN(0.02 * ticks, 2000)) {
		report_pass(survey, 0,
			    "No multiple of 65,536 ticks is missing.");
		return;
	}

	struct finding *found = report_doubt(
		survey, DOUBT_LEFT_OUT, WHOLE_PROFILE,
		"The profile lacks %s of the run's %s of CPU, which is %s "
		"times 65,536 ticks: a counter overflowed.",
		DURATION(absent * period_ns), DURATION(budget->cpu_ns),
		NUMBER(wraps));

	found->value = wraps;
	finding_is_certain(found);
	survey->audit->budget.unsampled_ns =
		budget->cpu_ns - budget->sampled_ns;
	finding_explain(found, "gmon.out's counters have 16 bits, so the very "
			       "hottest spot starts again from zero and may "
			       "look cold. Neither totals nor shares stand.");
	finding_fix(found, "Keep each run under %s of CPU, and sum the files.",
		    DURATION(WRAP_TICKS * period_ns));
}

static void explain_gprof_gap(const struct survey *survey,
			      struct finding *found)
{
	const bool is_static = survey_program_has(survey, TRAIT_STATIC);
	const double mcount_ns = MCOUNT_NS * (double)survey->total.calls;

	finding_explain(found,
			"gprof's timer misses %schild processes, and code that "
			"blocks its signal or resets it.",
			is_static ? "" : "shared libraries (libc too), ");
	if (!is_static &&
	    mcount_ns > 0.2 * (double)survey->audit->budget.unsampled_ns)
		finding_explain(found,
				"Counting %s, which libc does for -pg, may "
				"itself have taken %s.",
				COUNT(survey->total.calls, "call"),
				DURATION(mcount_ns));
	if (ticks_may_be_skewed_by_load(survey))
		finding_explain(found, "It can also miss work done in short "
				       "spurts between waits.");
	advise_recording(survey, found,
			 is_static ? "Sample all of it"
				   : "Link with -static to see libraries, or "
				     "sample all of it");
}

static void report_unsampled(const struct survey *survey)
{
	struct time_budget *budget = &survey->audit->budget;

	budget->unsampled_ns = budget->cpu_ns - budget->sampled_ns;

	const double share =
		(double)budget->unsampled_ns / (double)budget->cpu_ns;
	struct finding *found =
		report_doubt(survey, DOUBT_UNSAMPLED, SHARE(share),
			     "The run used %s of CPU, but the profile holds "
			     "only %s: %s of it is in no row.",
			     DURATION(budget->cpu_ns),
			     DURATION(budget->sampled_ns), PERCENT(share));

	finding_caveat(found, HARMS_TOTALS | HARMS_SHARES,
		       "omit some CPU time");
	if (!survey->total.weight)
		found->cause = AUDIT_NO_SAMPLES;
	else if (survey_alarmed(survey, AUDIT_LOST_SAMPLES))
		found->cause = AUDIT_LOST_SAMPLES;
	else if (survey_alarmed(survey, AUDIT_THROTTLED))
		found->cause = AUDIT_THROTTLED;
	if (survey_is_gprof(survey)) {
		explain_gprof_gap(survey, found);
	} else if (survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL)) {
		finding_explain(found, "Most likely it was spent in the "
				       "kernel, which was not sampled.");
		advise_recording(survey, found,
				 "Record as root and without \":u\", or "
				 "measure all of it");
	} else {
		finding_explain(
			found,
			"Samples were lost, some processes were not followed, "
			"or the CPU time includes the profiler's own.");
		advise_recording(
			survey, found,
			"Time the program alone, or measure all of it");
	}
	finding_explain(found, "Shares are of the sampled part only, so the "
			       "real hot spot may be absent.");
}

// Only the run's CPU time could show how much libraries and children took.
static void skip_unsampled(const struct survey *survey)
{
	struct finding *found = skip_total(survey, NO_CPU_TIME, GIVE_TIMES);
	const bool is_static = survey_program_has(survey, TRAIT_STATIC);

	if (survey_program_has(survey, TRAIT_FORKS))
		finding_caveat(found, HARMS_SHARES,
			       is_static
				       ? "omit child processes"
				       : "omit libraries and child processes");
	else if (survey_is_gprof(survey) && !is_static)
		finding_caveat(found, HARMS_SHARES, "omit libraries");
}

// With no CPU time of its own, a recording can show that nothing went missing.
static bool shows_no_gap(const struct survey *survey)
{
	const struct finding *lost = survey_finding(survey, AUDIT_LOST_SAMPLES);

	return timestamps_confirm_total(survey) && !rows_are_missing(survey) &&
	       !survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL) &&
	       !(lost && (finding_is_alarm(lost) ||
			  lost->severity == SEVERITY_SKIPPED)) &&
	       !survey_alarmed(survey, AUDIT_THROTTLED);
}

void check_unsampled_cpu(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const struct finding *slow = survey_finding(survey, AUDIT_SLOW_TICK);
	const double cpu_ns = (double)budget->cpu_ns;
	const double gap_ns = cpu_ns - (double)budget->sampled_ns;

	if (!total_is_comparable(survey) ||
	    survey_alarmed(survey, AUDIT_COUNTER_WRAP) ||
	    (slow && slow->severity == SEVERITY_ERROR))
		return;
	if (shows_no_gap(survey))
		report_pass(survey, NO_VALUE,
			    "User and kernel time were sampled evenly.");
	else if (!budget->cpu_ns || budget_cpu_is_sampled(survey))
		skip_unsampled(survey);
	else if (rows_are_missing(survey))
		skip_total(survey,
			   "rows are missing, so the total is too low anyway",
			   "Audit the whole file.");
	else if (gap_ns >= NOTABLE_SHARE * cpu_ns &&
		 gap_ns > budget_noise_ns(survey, cpu_ns))
		report_unsampled(survey);
	else if (!skip_short_run(survey, cpu_ns, gap_ns / cpu_ns))
		report_pass(survey, 100 * MAX(gap_ns / cpu_ns, 0),
			    "The profile holds %s for the run's %s of CPU.",
			    DURATION(budget->sampled_ns), DURATION(cpu_ns));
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
	struct finding *found = report_doubt(
		survey, can_see ? DOUBT_NONE : DOUBT_WAITING, SHARE(share),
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
	if (!is_exact && survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL))
		finding_explain(found, "Time in the kernel is such time here.");

	if (can_see) {
		finding_fix(found, "See the waiting");
		finding_command(found, "profkit flat --event wall --total %s",
				survey->inputs);
	} else {
		advise_recording(survey, found, "Measure elapsed time");
	}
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
		!rows_are_missing(survey) &&
		!survey_alarmed(survey, AUDIT_PERIOD_MISMATCH) &&
		!survey_alarmed(survey, AUDIT_BAD_RATE) &&
		!survey_alarmed(survey, AUDIT_INFLATED_TOTAL);

	if (!is_exact && survey_alarmed(survey, AUDIT_SLOW_TICK))
		report_skip(survey, "the tick rate is in doubt", GIVE_TIMES);
	else if (!budget->wall_ns || !(is_exact || has_true_samples))
		report_skip(survey,
			    budget->wall_ns
				    ? NO_CPU_TIME
				    : "the run's wall time is not known",
			    GIVE_TIMES);
	else if ((double)busy_ns < BLOCKED * wall_ns &&
		 waiting_ns >
			 TRIVIAL_WAIT_NS * (double)MAX(survey->runs.len, 1U) +
				 (is_exact ? 0
					   : budget_noise_ns(survey, wall_ns)))
		report_waiting(survey, busy_ns, is_exact);
	else if ((double)busy_ns < BLOCKED * wall_ns)
		report_skip(survey, TOO_SHORT, GIVE_WORK);
	else
		report_pass(survey, 100 * MAX(waiting_ns / wall_ns, 0),
			    "The run computed for %s in its %s.",
			    DURATION(busy_ns), DURATION(wall_ns));
}

void check_blocked_time(const struct survey *survey)
{
	if (survey->is_wall || survey_fact(survey, FACT_SYSTEM_WIDE, NULL) ||
	    (!survey->is_clock && (survey_has(survey, BY_SIGNAL) &&
				   survey_has(survey, NAMES_PLACEHOLDERS))))
		return;
	if (survey_is_reshaped(survey))
		report_skip(survey, NOT_THE_WHOLE_RUN, AUDIT_UNFILTERED);
	else
		check_waiting(survey);
}
