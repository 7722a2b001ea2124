#include "readers/script/timing.h"

enum {
	FEWEST_GAPS = 20,
	MOST_GAPS = 1 << 16
};

void timing_clear(struct timing *timing)
{
	table_clear(&timing->threads);
	vec_clear(&timing->gaps_ns);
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

	return table_entry_before(&timing->threads, &thread, last_ns);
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
	if (tid <= 0 || !time_ns)
		return;

	struct thread_timing *thread = thread_of(timing, tid);

	if (thread->last_ns && time_ns > thread->last_ns &&
	    timing->gaps_ns.len < MOST_GAPS)
		vec_push(&timing->gaps_ns, time_ns - thread->last_ns);
	thread->last_ns = time_ns;
}

// The text does not say when a thread was off its CPU, which lengthens gaps,
// but unevenly. Only gaps that agree show the timer's own period.
static void note_gap(struct timing *timing, struct facts *facts)
{
	const uint64_t *gaps = timing->gaps_ns.at;
	const size_t count = timing->gaps_ns.len;

	if (count < FEWEST_GAPS)
		return;
	sort_by_u64_(timing->gaps_ns.at, count, sizeof(*gaps), 0);
	if (gaps[count * 3 / 4] - gaps[count / 20] > gaps[count / 2] / 20)
		return;
	fact_set(facts, FACT_GAP_NS, gaps[count / 2]);
	fact_set(facts, FACT_CLAIMED_PERIOD_NS, timing->period_ns);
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
	note_gap(timing, facts);
}
