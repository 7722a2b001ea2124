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

static bool lacks_perf_events(const struct survey *survey)
{
	return survey_fact(survey, FACT_PERF_OBSTACLE, NULL) ||
	       survey_fact(survey, FACT_TIMER_OBSTACLE, NULL) ||
	       survey_fact(survey, FACT_TIMER_TICK_NS, NULL);
}

static void explain_starving(const struct survey *survey, struct finding *found)
{
	size_t runs = 0;
	const uint64_t cpus = survey_fact(survey, FACT_CPUS, &runs);
	const double wall_ns = (double)survey->audit->budget.wall_ns;

	if (runs == 1 && wall_ns > 0 &&
	    (double)survey->running.weight >=
		    ALL_CPUS_BUSY * (double)cpus * wall_ns)
		ADD(found, MORE_THREADS_THAN_CPUS, .count = cpus);
	else
		ADD(found, CPUS_TAKEN);
	if (lacks_perf_events(survey))
		ADD(found, DELAY_IS_GUESSED);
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
	if (share < NOTABLE_SHARE || ns < LEAST_STARVED_NS)
		REPORT(survey, NOT_STARVED, .extent.share = share);
	else
		explain_starving(
			survey, REPORT(survey, STARVED, .extent.share = share));
}

// Why a method could not be used, or zero.
static uint64_t obstacle_of(const struct survey *survey, enum fact fact)
{
	size_t count = 0;
	const struct run *run = survey_run_with(survey, fact, &count);

	return run ? fact_get(&run->facts, fact) : OBSTACLE_NONE;
}

// The commonest cause that rows give for having no stack; zero if none does.
static enum obstacle obstacle_in_rows(const struct survey *survey)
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
	return most;
}

static void explain_no_sampler(const struct survey *survey,
			       struct finding *found)
{
	const uint64_t perf = obstacle_of(survey, FACT_PERF_OBSTACLE);
	const uint64_t timer = obstacle_of(survey, FACT_TIMER_OBSTACLE)
				       ?: obstacle_in_rows(survey);

	if (perf)
		ADD(found, NO_PERF_EVENTS, .obstacle = perf);
	if (timer)
		ADD(found, NO_TIMERS, .obstacle = timer);
	else if (survey_fact(survey, FACT_TIMER_TICK_NS, NULL))
		ADD(found, TIMERS_START_LATE);
	if (perf)
		ADD(found, ALLOW_PERF, .obstacle = perf);
	else
		ADD(found, USE_PERF);
}

static void check_unsampled_time(const struct survey *survey)
{
	struct weight_sum weight = { 0 };
	uint64_t runnable = 0;

	vec_each (unnamed, &survey->unnamed) {
		if (!survey_is_unplaced(survey, unnamed) ||
		    !strcmp(survey_text(survey, unnamed->name), KERNEL_NAME))
			continue;
		weight.all += unnamed->weight.all;
		weight.running += unnamed->weight.running;
		runnable += unnamed->state == STATE_RUNNABLE
				    ? unnamed->weight.all
				    : 0;
	}
	if (!weight.all)
		return;

	struct finding *found = REPORT(survey, UNPLACED,
				       .extent = survey_extent(survey, weight));

	if (lacks_perf_events(survey))
		explain_no_sampler(survey, found);
	else if (survey_fact(survey, FACT_LOST, NULL))
		ADD(found, RECORDER_FELL_BEHIND);
	else if (runnable > weight.all / 2)
		ADD(found, AFTER_WAKING_ANOTHER);
	else
		ADD(found, BETWEEN_SAMPLES);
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
	if (weight.all)
		REPORT(survey, KERNEL_UNPLACED,
		       .extent = survey_extent(survey, weight));
}

void check_unplaced_time(const struct survey *survey)
{
	size_t runs = 0;
	const uint64_t tick_ns = survey_fact(survey, FACT_TIMER_TICK_NS, &runs);

	if (!survey_has(survey, MEASURES_THREADS))
		return;
	check_unsampled_time(survey);
	check_kernel_time(survey);
	if (tick_ns && survey->running.samples)
		REPORT(survey, TIMERS_AT_TICK,
		       .ns = (double)tick_ns / (double)runs);
	if (!survey_finding(survey, AUDIT_UNPLACED_TIME))
		REPORT(survey, ALL_PLACED);
}
