// A total that is more than the run had time for.
#include "analysis/audit/budget.h"

#define INFLATED 1.15
// On a busy machine, a program is charged whole kernel ticks of which it ran
// only a part. At a load of 6 a CPU, healthy runs came to 1.02 to 1.20 times
// their CPU time.
#define INFLATED_BY_LOAD 1.35
// Few programs keep more than these busy throughout.
#define USUAL_CPUS 64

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

static void blame_the_rate(const struct survey *survey, struct finding *found)
{
	const double stated_hz = budget_stated_rate(survey);
	const double true_hz = stated_hz * found->value;

	verdict_add(found,
		    stated_hz <= 0		   ? SAY_FASTER_THAN_ASSUMED
		    : survey->request->rate_hz > 0 ? SAY_FASTER_THAN_GIVEN
						   : SAY_FASTER_THAN_STATED,
		    FIGURES(.number = true_hz, .other_number = stated_hz));
	if (stated_hz <= 0 || !survey_has(survey, BY_MCOUNT))
		ADD(found, DIVIDE_SECONDS, .number = found->value);
	else
		verdict_add(found,
			    fabs(usual_rate(true_hz) - true_hz) > 1
				    ? SAY_CORRECT_TO_USUAL_RATE
				    : SAY_CORRECT_RATE,
			    FIGURES(.number = usual_rate(true_hz)));
}

static void explain_inflation(const struct survey *survey,
			      struct finding *found)
{
	if (survey_alarmed(survey, AUDIT_DUPLICATE_SAMPLES)) {
		ADD(found, FROM_DUPLICATES);
		found->cause = AUDIT_DUPLICATE_SAMPLES;
		return;
	}
	if (found->said.at->id == SAY_EXCEEDS_WALL)
		ADD(found, IF_NO_THREADS);
	if (found->said.at->id == SAY_MAIN_EXCEEDS_WALL)
		ADD(found, IF_ONE_PROCESS);
	blame_the_rate(survey, found);
	if (survey->runs.len > 1)
		ADD(found, TIMES_OF_ALL_RUNS, .count = survey->runs.len);
}

static void compare_with_cpu(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double sampled_ns = (double)budget->sampled_ns;
	const double factor = sampled_ns / (double)budget->cpu_ns;

	if (!exceeds(survey, sampled_ns, (double)budget->cpu_ns)) {
		if (!skip_short_run(survey, (double)budget->cpu_ns, factor - 1))
			REPORT(survey, FITS_CPU, .number = factor);
	} else if (factor < INFLATED_BY_LOAD &&
		   ticks_may_be_skewed_by_load(survey)) {
		REPORT(survey, EXCEEDS_CPU_UNDER_LOAD, .number = factor);
	} else if (survey_has(survey, MAY_TICK_BY_WALL) && budget->wall_ns &&
		   !exceeds(survey, sampled_ns, (double)budget->wall_ns)) {
		REPORT(survey, TICKS_BY_WALL, .number = factor);
	} else {
		explain_inflation(
			survey, REPORT(survey, EXCEEDS_CPU, .number = factor));
	}
}

static void compare_with_wall(const struct survey *survey, uint64_t threads)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double sampled_ns = (double)budget->sampled_ns;
	// Each file is a process, and processes may have run side by side.
	const uint64_t busy = threads ? threads : MAX(survey->runs.len, 1U);
	const double limit_ns = (double)budget->wall_ns * (double)busy;
	const struct figures figures = {
		.number = sampled_ns / limit_ns,
		.ns = sampled_ns,
		.count = busy,
		.other_count =
			round_to_u64(ceil(sampled_ns / (double)budget->wall_ns))
	};

	if (exceeds(survey, sampled_ns, limit_ns))
		explain_inflation(survey, report(survey,
						 threads ? SAY_EXCEEDS_THREADS
							 : SAY_EXCEEDS_WALL,
						 figures));
	else if (!skip_short_run(survey, limit_ns, figures.number - 1))
		report(survey, SAY_FITS_WALL, figures);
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

static void report_duration(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double factor =
		(double)budget->sampled_ns / (double)budget->wall_ns;

	REPORT(survey, FITS_WALL, .number = factor,
	       .count = round_to_u64(ceil(factor)));
}

// Several busy threads are the rule, and no reason for a finding.
static void compare_with_unknown_threads(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double wall_ns = (double)budget->wall_ns;
	const double main_ns = main_thread_ns(survey);
	const double factor = (double)budget->sampled_ns / wall_ns;

	if (exceeds(survey, main_ns,
		    wall_ns * (double)MAX(survey->runs.len, 1U)))
		explain_inflation(survey, REPORT(survey, MAIN_EXCEEDS_WALL,
						 .number = main_ns / wall_ns,
						 .ns = main_ns));
	else if (duration_confirms_total(survey))
		report_duration(survey);
	else if (factor <= FEW_CPUS)
		REPORT(survey, NO_CPU_TIME);
	else
		report(survey,
		       factor > USUAL_CPUS ? SAY_TOO_PARALLEL
					   : SAY_VERY_PARALLEL,
		       FIGURES(.number = factor,
			       .ns = (double)budget->sampled_ns,
			       .count = round_to_u64(ceil(factor))));
}

void check_inflated_total(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const struct run_times *given = &survey->request->times;
	const uint64_t threads =
		given->threads ?: budget_fact(survey, FACT_THREADS);
	// Unlike gprof, other profilers are mostly used on programs with
	// threads.
	const bool may_be_parallel =
		!threads && !survey_has(survey, BY_MCOUNT) && budget->wall_ns &&
		exceeds(survey, (double)budget->sampled_ns,
			(double)budget->wall_ns);
	// A recording's own duration proves nothing alone.
	const bool wall_tells =
		budget->wall_ns && (given->wall_ns || given->threads ||
				    survey_has(survey, BY_MCOUNT));

	if (!survey->is_clock && budget->sampled_ns && budget->wall_ns &&
	    threads && !survey_is_reshaped(survey)) {
		compare_with_wall(survey, threads);
		return;
	}
	if (!total_is_comparable(survey))
		return;
	if (budget->cpu_ns && !budget_cpu_is_sampled(survey))
		compare_with_cpu(survey);
	else if (may_be_parallel &&
		 (wall_tells || !timestamps_confirm_total(survey)))
		compare_with_unknown_threads(survey);
	else if (wall_tells)
		compare_with_wall(survey, threads);
	else if (timestamps_confirm_total(survey))
		REPORT(survey, TIMESTAMPS_AGREE);
	else if (duration_confirms_total(survey))
		report_duration(survey);
	else
		REPORT(survey, NO_CPU_TIME);
}
