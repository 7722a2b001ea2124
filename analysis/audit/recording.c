// What a recording of elapsed time could not place, and how busy its machine
// was.
#include "analysis/audit/rules.h"
#include "model/labels.h"
#include "model/obstacles.h"

// From this share of all CPUs' time, a program has had the machine to itself.
#define ALL_CPUS_BUSY 0.8
// Less than this is the usual cost of starting and waking.
#define LEAST_STARVED_NS (50 * NS_PER_MS)

struct thread_delay {
	str_id thread;
	uint32_t run;

	// Not part of the key.
	uint64_t ns[STATE_COUNT];
};

// The share of its life for which a thread waits for a CPU. In the mean, each
// counts by how long it wanted one, so that sleepers do not hide it.
static double starved_share(const struct survey *survey, uint64_t *ns_out)
{
	AUTO_TABLE TABLE(struct thread_delay) threads = { 0 };
	double sum = 0, wanted_ns = 0;

	vec_each (row, &survey->prof->rows) {
		const struct context *context = row_context(survey->prof, row);
		const struct thread_delay key = { .thread = context->thread,
						  .run = context->run };

		if (survey_takes(survey, row))
			table_entry_before(&threads, &key, ns)
				->ns[context->state] += row->cost.weight;
	}
	vec_each (thread, &threads) {
		const double delay_ns = (double)thread->ns[STATE_RUNNABLE];
		const double own_ns =
			delay_ns + (double)thread->ns[STATE_RUNNING];

		*ns_out += thread->ns[STATE_RUNNABLE];
		wanted_ns += own_ns;
		if (delay_ns > 0)
			sum += own_ns * delay_ns /
			       (own_ns + (double)thread->ns[STATE_BLOCKED]);
	}
	return wanted_ns > 0 ? sum / wanted_ns : 0;
}

static void explain_starving(const struct survey *survey, struct finding *found)
{
	size_t runs = 0;
	const uint64_t cpus = survey_fact(survey, FACT_CPUS, &runs);
	const double wall_ns = (double)survey->audit->budget.wall_ns;

	if (runs == 1 && wall_ns > 0 &&
	    (double)survey->running.weight >=
		    ALL_CPUS_BUSY * (double)cpus * wall_ns) {
		finding_explain(found,
				"The program has more busy threads than the "
				"machine's %s.",
				COUNT(cpus, "CPU"));
		finding_fix(found, "Use fewer threads, or see only the time "
				   "on a CPU");
	} else {
		finding_explain(found, "Other programs had the CPUs, or a "
				       "quota or taskset limits this one.");
		finding_fix(found, "Record on a quieter machine, or see only "
				   "the time on a CPU");
	}
	if (survey_fact(survey, FACT_PERF_REFUSED, NULL) ||
	    survey_fact(survey, FACT_TIMER_TICK_NS, NULL)) {
		finding_explain(found, "Without perf events, the function that "
				       "gets such time is only a guess.");
		found->harms |= finding_is_alarm(found) ? HARMS_SHARES : 0U;
	}
	finding_command(found, "profkit flat --state running %s",
			survey->inputs);
}

void check_cpu_starved(const struct survey *survey)
{
	const uint64_t wall_ns = survey->audit->budget.wall_ns;
	uint64_t ns = 0;
	double share = starved_share(survey, &ns);

	if (survey_is_reshaped(survey) || !ns)
		return;
	// The threads that waited may have lived for a small part of the run.
	if (wall_ns)
		share = MIN(share, (double)ns / (double)wall_ns);
	if (share < NOTABLE_SHARE || ns < LEAST_STARVED_NS) {
		report_pass(survey, 100 * share,
			    "Threads hardly waited for a CPU.");
		return;
	}
	explain_starving(
		survey,
		report_doubt(survey, DOUBT_WAITING, SHARE(share),
			     "Busy threads spent %s of the run waiting for a "
			     "CPU, so elapsed times describe the machine too.",
			     PERCENT(share)));
}

// Why a method could not be used, or null.
static const struct obstacle_words *obstacle_of(const struct survey *survey,
						enum fact fact)
{
	size_t count = 0;
	const struct run *run = survey_run_with(survey, fact, &count);

	return run ? obstacle_words(fact_get(&run->facts, fact)) : NULL;
}

// The commonest cause that rows give for having no stack; null if none does.
static const struct obstacle_words *
obstacle_in_rows(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	uint64_t weights[OBSTACLE_COUNT] = { 0 };
	enum obstacle most = OBSTACLE_NONE;

	vec_each (row, &prof->rows) {
		const char *label = context_label(prof, row_context(prof, row),
						  LABEL_UNSAMPLED);
		const enum obstacle obstacle =
			*label ? obstacle_of_label(label) : OBSTACLE_NONE;

		if (!obstacle || !survey_takes(survey, row))
			continue;
		weights[obstacle] += row->cost.weight;
		most = weights[obstacle] > weights[most] ? obstacle : most;
	}
	return most ? obstacle_words(most) : NULL;
}

static void explain_no_sampler(const struct survey *survey,
			       struct finding *found)
{
	const struct obstacle_words *perf =
		obstacle_of(survey, FACT_PERF_OBSTACLE);
	const struct obstacle_words *timer =
		obstacle_of(survey, FACT_TIMER_OBSTACLE)
			?: obstacle_in_rows(survey);
	const bool has_fix = timer && timer->fix;

	if (perf)
		finding_explain(found,
				"Perf events could not be used, because %s.",
				perf->cause);
	if (timer)
		finding_explain(found,
				"CPU timers could not sample it, because %s.",
				timer->cause);
	else if (survey_fact(survey, FACT_TIMER_TICK_NS, NULL))
		finding_explain(found, "CPU timers start only once a program "
				       "has been loaded.");
	if (has_fix)
		finding_fix(found, "%s", timer->fix);
	if (perf)
		finding_fix(found, "%s perf events. %s",
			    has_fix ? "Or allow" : "Allow", perf->fix);
	else
		finding_fix(found, "%s out --method timer.",
			    has_fix ? "Or leave" : "Leave");
}

static void explain_unsampled(const struct survey *survey,
			      struct finding *found)
{
	if (survey_fact(survey, FACT_PERF_OBSTACLE, NULL) ||
	    survey_fact(survey, FACT_TIMER_OBSTACLE, NULL) ||
	    survey_fact(survey, FACT_TIMER_TICK_NS, NULL)) {
		explain_no_sampler(survey, found);
	} else if (survey_fact(survey, FACT_PERF_REFUSED, NULL)) {
		finding_explain(found, "The system refused perf events.");
		finding_fix(found, "Record again: where perf events are "
				   "refused, CPU timers take their place.");
	} else if (survey_fact(survey, FACT_LOST, NULL)) {
		finding_explain(
			found,
			"The recorder fell behind, and records were dropped.");
		finding_fix(found, "Record at a lower rate, with -F.");
	} else {
		finding_explain(found, "It passed between two samples, as in "
				       "a very short process.");
		finding_fix(found, "Record faster, with -F.");
	}
}

static void check_unsampled_time(const struct survey *survey)
{
	struct weight_sum weight = { 0 };

	vec_each (unnamed, &survey->unnamed) {
		if (!survey_is_unplaced(survey, unnamed))
			continue;
		weight.all += unnamed->weight.all;
		weight.running += unnamed->weight.running;
	}
	if (!weight.all)
		return;

	const struct extent extent = survey_extent(survey, weight);

	explain_unsampled(survey,
			  report_doubt(survey, DOUBT_UNPLACED, extent,
				       "%s of the profile was on a CPU or "
				       "waiting for one, in no known function.",
				       PERCENT(extent.share)));
}

static void check_kernel_time(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	struct weight_sum weight = { 0 };

	if (!survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL))
		return;
	vec_each (row, &prof->rows)
		if (survey_takes(survey, row) &&
		    row_context(prof, row)->state &&
		    stack_frame(prof, row->stack)->kind == FRAME_KERNEL &&
		    stack_location(prof, row->stack)->kind == LOCATION_NAMED)
			survey_add_weight(survey, row, &weight);
	if (!weight.all)
		return;

	const struct extent extent = survey_extent(survey, weight);
	struct finding *found = report_doubt(
		survey, DOUBT_UNPLACED, extent,
		"%s of the profile is in the kernel, for no known caller.",
		PERCENT(extent.share));

	finding_explain(found,
			"Without root, perf events drop the samples that fall "
			"in system calls and page faults. Functions that make "
			"many have totals that are too low.");
	finding_fix(found, "Record as root, or with CPU timers, which place "
			   "such time");
	finding_command(found, "profkit record --method timer -- PROGRAM");
}

static void note_tick(const struct survey *survey)
{
	size_t runs = 0;
	const uint64_t ns = survey_fact(survey, FACT_TIMER_TICK_NS, &runs);

	if (!ns || !survey->running.samples)
		return;

	struct finding *found = report_note(
		survey, NO_VALUE,
		"CPU timers sampled the running code, and they fire only at "
		"the kernel's tick, every %s.",
		DURATION((double)ns / (double)runs));

	finding_explain(found,
			"Work that keeps step with the tick is given all of "
			"the running time or none, and -F cannot go faster.");
	finding_caveat(found, HARMS_SHARES,
		       "assume no work in step with the kernel's tick");
	finding_fix(found, "To rule that out, record where perf events are "
			   "allowed.");
}

void check_unplaced_time(const struct survey *survey)
{
	if (!survey_has(survey, MEASURES_THREADS))
		return;
	check_unsampled_time(survey);
	check_kernel_time(survey);
	note_tick(survey);
	if (!survey_finding(survey, AUDIT_UNPLACED_TIME))
		report_pass(survey, 0,
			    "All running time has its place in the code.");
}
