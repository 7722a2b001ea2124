#include "writers/elapsed.h"

#include "analysis/threads.h"
#include "writers/words.h"

char *elapsed_explain(const struct profile *prof, uint32_t event)
{
	SCOPED(thread_times_clear) struct thread_times times = { 0 };

	if (prof->events.at[event].measure != MEASURE_ELAPSED_TIME)
		return NULL;
	thread_times_sum(prof, event, &times);
	if (times.count < 2 || prof->is_critical_path)
		return NULL;

	AUTO_FREE char *sum =
		xasprintf("Times are summed over %zu threads, and come to %s",
			  times.count, DURATION(times.all_ns));

	// In a selection, a thread may seem idle for what was taken out of it.
	if (!times.idle_ns || prof->events.at[event].filtered.weight)
		return xasprintf(
			"%s. 'profkit flat --by thread,state' shows each.",
			sum);
	return xasprintf("%s, of which %s is in idle threads, waiting for "
			 "work. --busy leaves that out.",
			 sum,
			 PERCENT((double)times.idle_ns / (double)times.all_ns));
}
