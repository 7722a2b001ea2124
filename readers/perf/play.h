// The inside of the replay: its state, and what it does with samples.
#pragma once

#include "readers/perf/elapsed.h"
#include "readers/perf/health.h"
#include "readers/perf/stacks.h"
#include "readers/perf/throttles.h"

struct replay {
	struct profile *prof;
	struct header *header;
	uint32_t run;
	struct tasks tasks;
	struct maps maps;
	struct stacks stacks;
	struct sums sums;
	struct elapsed elapsed;
	struct health health;
	struct throttles throttles;
	struct tick_gaps tick_gaps;

	// The first and the latest real time stamp.
	uint64_t start_ns, now_ns;
	uint64_t samples, threads, clock_ns, bad_records;
	// As the facts of these names.
	uint64_t open_ends, waits, odd_periods;
	// By attribute.
	u64_vec last_periods;
	bool saw_whole_cpus;
};

static inline uint64_t since_start(const struct replay *replay,
				   const struct item *item)
{
	return item->time_ns - MIN(item->time_ns, replay->start_ns);
}

static inline bool follows_switches(const struct replay *replay,
				    const struct item *item)
{
	return replay->header->attrs.has_switch_records &&
	       time_is_real(item->time_ns);
}

static inline void count_thread(struct replay *replay,
				struct perf_thread *thread)
{
	replay->threads += !thread->was_counted;
	thread->was_counted = true;
}

void play_sample(struct replay *replay, const struct sample *sample);
// Newer kernels can send the user's part of a callchain after its samples.
void play_deferred_chain(struct replay *replay, const struct item *item,
			 struct cursor *in);
// Adds the samples that still wait for one, as they are.
void give_up_deferred(struct replay *replay, struct perf_thread *thread);
