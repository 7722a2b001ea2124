// A total that is more than the run had time for.
#include "analysis/audit/budget.h"

#define INFLATED 1.15
// On a busy machine, a program is charged whole kernel ticks of which it ran
// only a part. At a load of 6 a CPU, healthy runs came to 1.02 to 1.20 times
// their CPU time.
#define INFLATED_BY_LOAD 1.35
// Few programs keep more than these busy throughout.
#define USUAL_CPUS 64
// Nearly any machine has these.
#define FEW_CPUS 4

static bool exceeds(const struct survey *survey, double sampled_ns,
		    double limit_ns)
{
	return sampled_ns > INFLATED * limit_ns &&
	       sampled_ns - limit_ns > budget_noise_ns(survey, limit_ns);
}

static double usual_rate(double rate_hz)
{
	if (kernel_tick_near(rate_hz) > 0)
		return kernel_tick_near(rate_hz);
	return rate_hz >= 10 ? round(rate_hz) : rate_hz;
}

static void blame_the_rate(const struct survey *survey, struct finding *found,
			   const char *condition)
{
	const double stated_hz = budget_stated_rate(survey);
	const double true_hz = stated_hz * found->value;

	if (stated_hz > 0)
		finding_explain(
			found,
			"%s came about %s times a second, not the %s that %s.",
			condition, NUMBER(true_hz), NUMBER(stated_hz),
			survey->request->rate_hz > 0 ? "--rate says"
						     : "the profile states");
	else
		finding_explain(found,
				"%s came that much faster than was assumed.",
				condition);
	finding_explain(
		found,
		"Many short calls are not the cause: calls are never rounded "
		"up to a tick. Every function is scaled alike, so the shares "
		"and the ratios between them still stand.");
	if (stated_hz > 0 && survey_is_gprof(survey)) {
		finding_fix(found, "%s the seconds%s",
			    found->fix ? "If not, correct" : "Correct",
			    fabs(usual_rate(true_hz) - true_hz) > 1
				    ? " with the nearest usual tick rate"
				    : "");
		finding_command(found, "profkit flat --rate %s %s",
				NUMBER(usual_rate(true_hz)), survey->inputs);
	} else {
		finding_fix(found, "%s the seconds by %s.",
			    found->fix ? "If not, divide" : "Divide",
			    NUMBER(found->value));
	}
}

static void explain_inflation(const struct survey *survey,
			      struct finding *found, const char *condition)
{
	if (survey_alarmed(survey, AUDIT_DUPLICATE_SAMPLES)) {
		finding_explain(found, "Samples that are counted twice may be "
				       "the whole cause.");
		finding_fix(found, "Fix duplicate-samples first.");
		found->cause = AUDIT_DUPLICATE_SAMPLES;
		return;
	}
	blame_the_rate(survey, found, condition);
	if (survey->runs.len > 1)
		finding_explain(found,
				"But first check that the times are those of "
				"all %zu runs together, not of one.",
				survey->runs.len);
}

static void blame_the_load(struct finding *found)
{
	finding_explain(
		found,
		"The run was often off the CPU, and the kernel then charges it "
		"whole ticks of which it ran only a part. The shares stand.");
	finding_fix(found, "For exact seconds, run it on an idle machine.");
}

static void compare_with_cpu(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double factor =
		(double)budget->sampled_ns / (double)budget->cpu_ns;

	if (!exceeds(survey, (double)budget->sampled_ns,
		     (double)budget->cpu_ns)) {
		if (!skip_short_run(survey, (double)budget->cpu_ns, factor - 1))
			report_pass(
				survey, factor,
				"The profile's %s fit in the run's %s of CPU.",
				DURATION(budget->sampled_ns),
				DURATION(budget->cpu_ns));
		return;
	}

	const bool is_load = factor < INFLATED_BY_LOAD &&
			     ticks_may_be_skewed_by_load(survey);
	struct finding *found = report_doubt(
		survey, is_load ? DOUBT_NONE : DOUBT_SCALE, WHOLE_PROFILE,
		"The profile adds up to %s, %s times the %s of CPU that the "
		"run used.",
		DURATION(budget->sampled_ns), NUMBER(factor),
		DURATION(budget->cpu_ns));

	found->value = factor;
	finding_is_certain(found);
	if (is_load)
		blame_the_load(found);
	else
		explain_inflation(survey, found, "Ticks");
}

static void compare_with_wall(const struct survey *survey, uint64_t threads)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double sampled_ns = (double)budget->sampled_ns;
	// Each file is a process, and processes may have run side by side.
	const uint64_t busy = threads ? threads : MAX(survey->runs.len, 1U);
	const double limit_ns = (double)budget->wall_ns * (double)busy;
	const double factor = sampled_ns / limit_ns;
	struct finding *found = NULL;

	if (!exceeds(survey, sampled_ns, limit_ns)) {
		if (!skip_short_run(survey, limit_ns, factor - 1))
			report_pass(survey, factor,
				    "The profile's %s fit in %s on %s.",
				    DURATION(sampled_ns),
				    DURATION(budget->wall_ns),
				    COUNT(busy, "thread"));
		return;
	}
	found = report_doubt(survey, DOUBT_SCALE, WHOLE_PROFILE,
			     "The profile adds up to %s, %s times what %s can "
			     "compute in the run's %s.",
			     DURATION(sampled_ns), NUMBER(factor),
			     COUNT(busy, "thread"), DURATION(budget->wall_ns));
	found->value = factor;
	if (threads) {
		finding_is_certain(found);
		explain_inflation(survey, found, "Ticks");
		return;
	}
	finding_explain(
		found, "It would take %s busy all the time.",
		COUNT(round_to_u64(ceil(sampled_ns / (double)budget->wall_ns)),
		      "thread"));
	finding_fix(found, "If it had threads, say how many with --threads, or "
			   "give --cpu.");
	explain_inflation(survey, found, "If it had no such threads, ticks");
}

// The time under main, or Go's main goroutine, which is all one thread's.
static double main_thread_ns(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE bool *is_under = xcalloc(prof->stacks.len, sizeof(bool));
	double sum_ns = 0;

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const char *name =
			function_name(prof, stack_frame(prof, i)->function);

		is_under[i] = is_under[prof->stacks.at[i].caller] ||
			      !strcmp(name, "main") ||
			      !strcmp(name, "runtime.main");
	}
	vec_each (row, &prof->rows)
		if (is_under[row->stack] && survey_takes(survey, row))
			sum_ns += (double)row->cost.weight;
	return sum_ns;
}

// A pprof file states its duration, but not how many threads ran.
static void compare_with_duration(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double wall_ns = (double)budget->wall_ns;
	const double main_ns = main_thread_ns(survey);
	const bool is_impossible = exceeds(survey, main_ns, wall_ns);
	const double ns = is_impossible ? main_ns : (double)budget->sampled_ns;
	const double factor = ns / wall_ns;
	struct finding *found = NULL;

	// Several busy threads are the rule, and no reason for a finding.
	if (!is_impossible && factor <= FEW_CPUS) {
		skip_total(survey, NO_CPU_TIME, GIVE_TIMES);
		return;
	}
	found = report_doubt(
		survey,
		is_impossible || factor > USUAL_CPUS ? DOUBT_SCALE : DOUBT_NONE,
		WHOLE_PROFILE,
		"%s adds up to %s, %s times the file's own duration of %s.",
		is_impossible ? "The main thread alone" : "The profile",
		DURATION(ns), NUMBER(factor), DURATION(wall_ns));
	found->value = factor;
	if (is_impossible) {
		finding_is_certain(found);
		explain_inflation(survey, found,
				  "Unless it holds several processes, ticks");
		return;
	}
	finding_leaves_unchecked(found, HARMS_TOTALS);
	finding_explain(found,
			"That takes %s busy all the time; with fewer CPUs, the "
			"seconds are too high.",
			COUNT(round_to_u64(ceil(factor)), "thread"));
	finding_fix(found, "Say how many could run at once with --threads, or "
			   "give --cpu.");
}

void check_inflated_total(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const struct run_times *given = &survey->request->times;
	const uint64_t threads = given->threads
					 ? given->threads
					 : budget_fact(survey, FACT_THREADS);
	// A recording's own duration proves nothing alone: threads are the
	// rule.
	const bool wall_tells =
		given->wall_ns || given->threads || survey_is_gprof(survey);

	if (!total_is_comparable(survey))
		return;
	if (budget->cpu_ns && !budget_cpu_is_sampled(survey))
		compare_with_cpu(survey);
	else if (budget->wall_ns && wall_tells)
		compare_with_wall(survey, threads);
	else if ((survey_has(survey, BY_SIGNAL) &&
		  survey_has(survey, NAMES_PLACEHOLDERS)) &&
		 budget->wall_ns &&
		 exceeds(survey, (double)budget->sampled_ns,
			 (double)budget->wall_ns))
		compare_with_duration(survey);
	else if (timestamps_confirm_total(survey))
		report_pass(survey, NO_VALUE,
			    "The timestamps bear out the total of %s.",
			    DURATION(budget->sampled_ns));
	else
		skip_total(survey, NO_CPU_TIME, GIVE_TIMES);
}
