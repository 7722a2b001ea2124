#include "cli/elapsed.h"

#include "analysis/audit/words.h"
#include "cli/say.h"
#include "core/buffer.h"

char *elapsed_explain_threads(const struct thread_times *times)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	if (times->count < 2)
		return NULL;
	buffer_printf(&text,
		      "Times are thread-seconds: %zu threads add up to %s",
		      times->count, DURATION(times->all_ns));
	if (times->idle_count)
		buffer_printf(&text,
			      ", and %zu idle ones hold %s of it. "
			      "'profkit filter --busy' leaves those out.",
			      times->idle_count,
			      PERCENT((double)times->idle_ns /
				      (double)times->all_ns));
	else
		buffer_puts(&text,
			    ". 'profkit flat --by thread,state' shows each.");
	return buffer_take(&text);
}

void elapsed_remark(const struct options *opts, const struct profile *prof,
		    uint32_t event)
{
	SCOPED(thread_times_clear) struct thread_times times = { 0 };

	if (!event_is_wall(prof, event))
		return;
	thread_times_sum(prof, event, &times);

	AUTO_FREE char *text = elapsed_explain_threads(&times);

	if (text)
		say_remark(opts, "%s", text);
}
