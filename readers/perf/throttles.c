#include "readers/perf/throttles.h"

// At 100 Hz, with some slack.
#define LONGEST_KERNEL_TICK_NS (12 * NS_PER_MS)

struct throttle {
	uint64_t stream_id;

	// Not part of the key. Zero while the counter is not paused.
	uint64_t since_ns;
	uint32_t attr;
	int32_t tid;
	// The sample that caused the pause is written after its record.
	bool has_last_sample;
};

void throttles_clear(struct throttles *throttles)
{
	table_clear(&throttles->counters);
}

static void end_pause(struct throttles *throttles, struct throttle *counter,
		      uint64_t time_ns)
{
	const uint64_t length_ns = time_ns - MIN(time_ns, counter->since_ns);
	const bool is_long = length_ns > LONGEST_KERNEL_TICK_NS;
	uint64_t *sum_ns = is_long ? &throttles->long_ns : &throttles->short_ns;

	if (!counter->since_ns)
		return;
	counter->since_ns = 0;
	throttles->long_count += is_long;
	throttles->short_count += !is_long;
	*sum_ns = add_saturating(*sum_ns, length_ns);
}

void throttles_read(struct throttles *throttles, const struct attrs *attrs,
		    struct perf_thread *thread, const struct item *item,
		    struct cursor *in)
{
	struct throttle pause = { .since_ns = cursor_u64(in),
				  .tid = thread->tid };

	pause.attr = attrs_find(attrs, cursor_u64(in));
	pause.stream_id = cursor_u64(in);
	if (cursor_failed(in))
		return;

	const struct throttle key = { .stream_id = pause.stream_id };
	const uint32_t index =
		table_intern_before(&throttles->counters, &key, since_ns);
	struct throttle *counter = &throttles->counters.at[index];

	if (item->type == RECORD_THROTTLE) {
		throttles->count++;
		*counter = pause;
		// All CPUs share the idle task's id.
		thread->throttle = thread->tid > 0 ? index + 1 : 0;
	} else {
		end_pause(throttles, counter, pause.since_ns);
	}
}

static struct throttle *counter_of(const struct throttles *throttles,
				   const struct perf_thread *thread)
{
	return &throttles->counters.at[thread->throttle - 1];
}

void throttles_see_switch(struct throttles *throttles,
			  struct perf_thread *thread, uint64_t time_ns)
{
	struct throttle *counter = counter_of(throttles, thread);

	// A whole CPU's counter may since have been paused under another
	// thread.
	if (counter->tid == thread->tid)
		end_pause(throttles, counter, time_ns);
	thread->throttle = 0;
}

void throttles_see_sample(struct throttles *throttles,
			  const struct attrs *attrs, struct perf_thread *thread,
			  const struct sample *sample)
{
	struct throttle *counter = counter_of(throttles, thread);
	const struct attr *attr = &attrs->list.at[sample->attr];
	const uint64_t time_ns = sample->item.time_ns;
	// A clock's two samples stand for their periods, which were not lost.
	const uint64_t sampled_ns =
		attr_is_clock(attr) ? multiply_saturating(sample->period, 2)
				    : 0;

	if (sample->attr != counter->attr)
		return;
	if (counter->has_last_sample)
		throttles_see_switch(throttles, thread,
				     time_ns - MIN(time_ns, sampled_ns));
	else
		counter->has_last_sample = true;
}

// The kernel's next tick resumes the counter of a running thread. Where most
// pauses end so, a longer one is a thread's sleep, and cost as much as they
// did.
void throttles_report(const struct throttles *throttles,
		      struct facts *facts_out)
{
	const uint64_t long_ns = throttles->short_count > throttles->long_count
					 ? throttles->short_ns /
						   throttles->short_count *
						   throttles->long_count
					 : throttles->long_ns;

	fact_set(facts_out, FACT_THROTTLES, throttles->count);
	fact_set(facts_out, FACT_THROTTLED_NS,
		 add_saturating(throttles->short_ns, long_ns));
}
