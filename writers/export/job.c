#include <inttypes.h>

#include "analysis/events.h"
#include "analysis/threads.h"
#include "base/escape.h"
#include "model/labels.h"
#include "writers/export/export.h"

struct event_summary *export_job_prepare(struct export_job *job)
{
	job->events = events_summarize(job->prof);

	const struct event_summary *event = &job->events[job->event];

	job->total = event->total;
	job->has_stacks = event->has_stacks;
	job->has_arcs = event->has_arcs;
	job->uncounted = event->uncounted;
	job->period = events_common_period(job->prof, job->event, event);
	return job->events;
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

// The program that the first thread's process ran longest; empty if unknown.
static struct span first_program(const struct export_job *job)
{
	const struct profile *prof = job->prof;
	const uint64_t first = first_thread_id(prof, job->event, 0);
	AUTO_FREE uint64_t *weights =
		xcalloc(prof->contexts.len, sizeof(*weights));
	uint64_t most = 0;
	str_id found = 0;

	if (fact_get(&prof->runs.at[1].facts, FACT_SYSTEM_WIDE))
		return span_of("");
	vec_each (row, &prof->rows)
		weights[row->context] += row->cost.weight;
	for (size_t i = 1; i < prof->contexts.len; i++) {
		const struct context *context = &prof->contexts.at[i];
		const str_id process =
			label_value(prof, context->labels, LABEL_PROCESS);

		if (process && weights[i] > most &&
		    (thread_id_of(prof, process) == first ||
		     thread_id_of(prof, context->thread) == first)) {
			most = weights[i];
			found = process;
		}
	}
	return found ? profile_thread_name(prof, found) : span_of("");
}

// A run that is named after its file does not say what ran.
static void put_subject(struct buffer *out, const struct export_job *job)
{
	const struct profile *prof = job->prof;
	const bool has_run = !job->program && prof->runs.len > 1;
	const char *path = has_run ? profile_text(prof, prof->runs.at[1].name)
				   : job->program ?: "";
	const char *name =
		*path && strcmp(path, "-") != 0 ? path_base(path) : "profile";
	const struct span program = has_run ? first_program(job) : span_of("");
	// The kernel cuts a program's name short.
	AUTO_FREE char *text =
		span_equal(span_first(span_of(name), program.len), program)
			? xstrdup(name)
			: xasprintf("%.*s (%s)", SPAN_ARG(program), name);

	escape_for_terminal(out, text);
}

void export_put_title(struct buffer *out, const struct export_job *job)
{
	const struct profile *prof = job->prof;

	put_subject(out, job);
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
	} else if (ms >= 99.95 || !weight) {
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
