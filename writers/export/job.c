#include <inttypes.h>

#include "analysis/events.h"
#include "base/escape.h"
#include "writers/export/export.h"

void export_job_prepare(struct export_job *job)
{
	AUTO_FREE struct event_summary *events = events_summarize(job->prof);
	const struct event_summary *event = &events[job->event];

	job->total = event->total;
	job->has_stacks = event->has_stacks;
	job->has_arcs = event->has_arcs;
	job->uncounted = event->uncounted;
	job->period = events_common_period(job->prof, job->event, event);
}

const char *export_event_name(const struct export_job *job)
{
	return job->event ? event_name(job->prof, job->event) : EVENT_SAMPLES;
}

const char *export_unit(const struct export_job *job)
{
	return job->event ? event_unit(job->prof, job->event) : UNIT_COUNT;
}

const char *export_noun(const struct export_job *job)
{
	return strcmp(export_unit(job), UNIT_COUNT) != 0
		       ? export_unit(job)
		       : export_event_name(job);
}

// Zero if the rows have several, or none.
static str_id only_thread(const struct export_job *job)
{
	str_id found = 0;

	vec_each (row, &job->prof->rows) {
		const str_id thread = row_context(job->prof, row)->thread;

		if (!row_weighs_in(job->prof, row, job->event))
			continue;
		if (!thread || (found && thread != found))
			return 0;
		found = thread;
	}
	return found;
}

void export_put_title(struct buffer *out, const struct export_job *job)
{
	const struct profile *prof = job->prof;
	const char *path = job->program ? job->program
			   : prof->runs.len > 1
				   ? profile_text(prof, prof->runs.at[1].name)
				   : "";

	escape_for_terminal(out, strlen(path) && strcmp(path, "-") != 0
					 ? path_base(path)
					 : "profile");
	if (prof->selection) {
		buffer_puts(out, " with ");
		escape_for_terminal(out, profile_text(prof, prof->selection));
	}
	if (!export_is_part(job))
		return;

	const str_id thread = only_thread(job);

	if (thread) {
		buffer_puts(out, ", thread ");
		escape_for_terminal(out, profile_text(prof, thread));
	} else if (!prof->selection) {
		buffer_puts(out, ", filtered");
	}
}

void export_put_amount(struct buffer *out, const struct export_job *job,
		       uint64_t weight)
{
	const double ms = (double)weight / (double)NS_PER_MS;

	if (!event_is_clock(job->prof, job->event)) {
		buffer_printf(out, "%" PRIu64 " ", weight);
		escape_for_terminal(out, export_noun(job));
	} else if (ms >= 100 || !weight) {
		buffer_printf(out, "%.2f s", ms / 1000);
	} else {
		buffer_printf(out, "%.3g ms", ms);
	}
}

double export_percent(const struct export_job *job, uint64_t weight)
{
	return job->total.weight
		       ? 100 * (double)weight / (double)job->total.weight
		       : 0;
}

const char *export_waiting_frame(enum state state)
{
	return state == STATE_BLOCKED	 ? "[blocked]"
	       : state == STATE_RUNNABLE ? "[runnable]"
					 : NULL;
}
