#include "readers/script/timing.h"

void timing_clear(struct timing *timing)
{
	table_clear(&timing->threads);
	tick_gaps_clear(&timing->gaps);
	*timing = (struct timing){ 0 };
}

uint64_t timing_add_time(struct timing *timing, uint64_t time_ns)
{
	if (!timing->has_times)
		timing->first_ns = time_ns;
	timing->has_times = true;
	timing->first_ns = MIN(timing->first_ns, time_ns);
	timing->last_ns = MAX(timing->last_ns, time_ns);
	return time_ns - timing->first_ns;
}

static struct thread_timing *thread_of(struct timing *timing, int64_t tid)
{
	const struct thread_timing thread = { .tid = tid };

	return table_entry_before(&timing->threads, &thread, last_tick);
}

void timing_add_thread(struct timing *timing, int64_t tid)
{
	if (tid >= 0)
		thread_of(timing, tid);
}

void timing_add_tick(struct timing *timing, uint32_t event, int64_t tid,
		     uint64_t time_ns, uint64_t period_ns)
{
	if (timing->clock && timing->clock != event)
		return;
	timing->clock = event;
	timing->clock_ns = add_saturating(timing->clock_ns, period_ns);
	timing->period_ns = period_ns;
	// Thread 0 is idle on every CPU at once.
	if (tid > 0)
		tick_gaps_add(&timing->gaps, &thread_of(timing, tid)->last_tick,
			      time_ns, false, period_ns);
}

void timing_to_facts(struct timing *timing, struct facts *facts)
{
	// The first sample stands for a period that lies before its time.
	if (timing->last_ns > timing->first_ns)
		fact_set(facts, FACT_WALL_NS,
			 add_saturating(timing->last_ns - timing->first_ns,
					timing->period_ns));
	if (timing->threads.len)
		fact_set(facts, FACT_THREADS, timing->threads.len);
	if (timing->clock) {
		fact_set(facts, FACT_CPU_NS, timing->clock_ns);
		fact_set(facts, FACT_CPU_IS_SAMPLED, 1);
	}
	if (timing->odd_periods)
		fact_set(facts, FACT_ODD_PERIODS, timing->odd_periods);
	tick_gaps_report(&timing->gaps, facts);
}
