#include "readers/perf/counters.h"

// One event of one thread, on all CPUs.
struct counted_thread {
	uint32_t attr;
	int32_t tid;

	// Its last sample's time stamp.
	uint64_t time_ns;
	// The time that its counters have counted, and the most by which that
	// has fallen short of the time enabled.
	uint64_t counted_ns, shortfall_ns;
};

void counters_clear(struct counters *counters)
{
	table_clear(&counters->last);
	table_clear(&counters->threads);
}

static uint64_t excess(uint64_t more, uint64_t less)
{
	return more - MIN(more, less);
}

uint64_t counters_read(struct counters *counters, const struct counter *now,
		       struct counter_times *times_out)
{
	const struct counter key = { .id = now->id, .tid = now->tid };
	struct counter *last = table_entry_before(&counters->last, &key, value);
	// A count that falls is a new thread's, with an old id.
	const struct counter before = now->value < last->value ? key : *last;

	*last = *now;
	times_out->enabled_ns = now->enabled_ns;
	times_out->counted_ns = excess(now->running_ns, before.running_ns);
	times_out->uncounted_ns =
		excess(excess(now->enabled_ns, before.enabled_ns),
		       times_out->counted_ns);
	return now->value - before.value;
}

// A thread has a counter on each CPU, and each is enabled but does not count
// while the thread runs on another. So only the time that none of them counted
// was lost.
void counters_scale(struct counters *counters, struct sample *sample)
{
	const struct counted_thread key = { .attr = sample->attr,
					    .tid = sample->item.tid };
	struct counted_thread *thread =
		table_entry_before(&counters->threads, &key, time_ns);
	const struct counter_times *times = sample_times(sample);

	thread->counted_ns =
		add_saturating(thread->counted_ns, times->counted_ns);

	const uint64_t rise_ns =
		excess(excess(times->enabled_ns, thread->counted_ns),
		       thread->shortfall_ns);
	uint64_t lost_ns = MIN(rise_ns, times->uncounted_ns);

	// The kernel adds the times of threads that have ended to their
	// parent's.
	if (thread->time_ns)
		lost_ns = MIN(lost_ns,
			      excess(sample->item.time_ns, thread->time_ns));
	thread->shortfall_ns += rise_ns;
	thread->time_ns = sample->item.time_ns;
	if (times->counted_ns)
		sample->period = add_saturating(
			sample->period,
			round_to_u64((double)sample->period * (double)lost_ns /
				     (double)times->counted_ns));
}
