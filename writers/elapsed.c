#include "writers/elapsed.h"

#include "analysis/audit/words.h"
#include "analysis/threads.h"

char *elapsed_explain(const struct profile *prof, uint32_t event)
{
	SCOPED(thread_times_clear) struct thread_times times = { 0 };

	if (!event_is_wall(prof, event))
		return NULL;
	thread_times_sum(prof, event, &times);
	if (times.count < 2)
		return NULL;

	AUTO_FREE char *sum =
		xasprintf("Times are thread-seconds: %zu threads add up to %s",
			  times.count, DURATION(times.all_ns));

	if (!times.idle_count || times.idle_ns == times.all_ns)
		return xasprintf(
			"%s. 'profkit flat --by thread,state' shows each.",
			sum);
	return xasprintf("%s, and %zu idle ones hold %s of it. 'profkit filter "
			 "--busy' leaves those out.",
			 sum, times.idle_count,
			 PERCENT((double)times.idle_ns / (double)times.all_ns));
}
