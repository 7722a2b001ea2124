#include "readers/perf/health.h"

enum {
	MOST_TICKS = 4096,
	// With fewer gaps, a median is a matter of luck.
	FEWEST_TICKS = 8,
	// A timer keeps its pace to within this; a thread that sleeps does not.
	TIMER_JITTER_NS = 10000,
	// Ending a small process takes less than this.
	LONGEST_EXIT_NS = 2000000,
};

void health_clear(struct health *health)
{
	table_clear(&health->throttles);
	vec_clear(&health->ticks);
}

void health_read_loss(struct health *health, const struct item *item,
		      struct cursor *in)
{
	uint64_t *sum = &health->lost_by_hardware;

	if (item->type == RECORD_LOST) {
		cursor_skip(in, sizeof(uint64_t));
		sum = &health->lost_records;
	} else if (item->misc & MISC_LOST_TO_FILTER) {
		return;
	} else if (!item->time_ns) {
		sum = &health->lost_in_all;
	}
	*sum = add_saturating(*sum, cursor_u64(in));
}

void health_read_throttle(struct health *health, const struct item *item,
			  struct cursor *in)
{
	const uint64_t time_ns = cursor_u64(in);

	cursor_skip(in, sizeof(uint64_t));

	const struct throttle key = { .stream_id = cursor_u64(in) };

	if (cursor_failed(in))
		return;

	struct throttle *throttle =
		table_entry_before(&health->throttles, &key, since_ns);

	if (item->type == RECORD_THROTTLE) {
		health->throttle_count++;
		throttle->since_ns = time_ns;
		return;
	}
	if (throttle->since_ns && time_ns > throttle->since_ns)
		health->throttled_ns = add_saturating(
			health->throttled_ns, time_ns - throttle->since_ns);
	throttle->since_ns = 0;
}

// Keeps an even spread of the ticks in bounded memory.
static void keep_tick(struct health *health, struct tick tick)
{
	if (health->gaps_usable++ & (BIT(health->thinning) - 1))
		return;
	vec_push(&health->ticks, tick);
	if (health->ticks.len < MOST_TICKS)
		return;
	for (size_t i = 0; i < MOST_TICKS / 2; i++)
		health->ticks.at[i] = health->ticks.at[2 * i];
	health->ticks.len = MOST_TICKS / 2;
	health->thinning++;
}

void health_tick(struct health *health, struct thread *thread, uint64_t time_ns,
		 bool is_cpu_time, uint64_t period_ns)
{
	const uint64_t last_ns = thread->tick_ns;
	const uint64_t last_gap_ns = thread->tick_gap_ns;

	health->sampled_births += thread->is_newborn;
	thread->is_newborn = false;
	thread->tick_ns = time_ns;
	if (!last_ns || time_ns <= last_ns || !period_ns)
		return;

	const uint64_t gap_ns = time_ns - last_ns;
	const uint64_t change_ns =
		MAX(gap_ns, last_gap_ns) - MIN(gap_ns, last_gap_ns);

	thread->tick_gap_ns = gap_ns;
	health->gaps_seen++;
	// A long gap is no fault of the clock's if the thread slept in it.
	if (is_cpu_time || gap_ns <= period_ns + period_ns / 4 ||
	    change_ns <= TIMER_JITTER_NS)
		keep_tick(health, (struct tick){ gap_ns, period_ns });
}

void health_loading(struct health *health, struct process *process)
{
	if (!process->is_starting)
		return;
	health->startup_kernel_samples += process->kernel_samples;
	process->kernel_samples = 0;
}

void health_exec(struct process *process)
{
	process->is_starting = true;
	process->kernel_samples = 0;
}

void health_exit(struct health *health, struct process *process,
		 uint64_t time_ns)
{
	if (time_ns - process->kernel_since_ns <= LONGEST_EXIT_NS)
		health->startup_kernel_samples += process->kernel_samples;
	process->kernel_samples = 0;
}

static int compare_pace(const void *left, const void *right, void *unused)
{
	const struct tick *a = left;
	const struct tick *b = right;

	(void)unused;
	return COMPARE((double)a->gap_ns / (double)a->period_ns,
		       (double)b->gap_ns / (double)b->period_ns);
}

static void report_pace(struct health *health, struct facts *facts_out)
{
	if (health->ticks.len < FEWEST_TICKS ||
	    health->gaps_usable < health->gaps_seen / 2)
		return;
	vec_sort(&health->ticks, compare_pace, NULL);

	const struct tick median = health->ticks.at[health->ticks.len / 2];

	fact_set(facts_out, FACT_GAP_NS, median.gap_ns);
	fact_set(facts_out, FACT_CLAIMED_PERIOD_NS, median.period_ns);
}

void health_report(struct health *health, struct facts *facts_out)
{
	// The closing sum repeats what was reported on the way. Newer kernels
	// add to it the missed ticks that they have made up for.
	const uint64_t in_all = health->lost_in_all -
				MIN(health->lost_in_all, health->made_up_ticks);

	fact_set(facts_out, FACT_LOST,
		 add_saturating(MAX(health->lost_records, in_all),
				health->lost_by_hardware));
	fact_set(facts_out, FACT_THROTTLES, health->throttle_count);
	fact_set(facts_out, FACT_THROTTLED_NS, health->throttled_ns);
	fact_set(facts_out, FACT_STARTUP_KERNEL_SAMPLES,
		 health->startup_kernel_samples);
	if (health->sampled_births)
		fact_set(facts_out, FACT_SAMPLED_BIRTHS,
			 health->sampled_births);
	report_pace(health, facts_out);
}
