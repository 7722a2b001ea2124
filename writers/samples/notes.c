#include "writers/samples/notes.h"

#include "base/string_vec.h"

#include <inttypes.h>

struct note_writer {
	const struct profile *prof;
	struct row_formatter *formatter;
	struct buffer line;
	string_vec lines;
};

static void put_pair(struct note_writer *w, const char *key, str_id value)
{
	if (!value)
		return;
	buffer_printf(&w->line, " %s=", key);
	buffer_put_span(&w->line, formatted_name(w->formatter, value));
}

static bool is_nothing(const struct cost *cost)
{
	return !cost->samples && !cost->weight && !cost->calls;
}

static void keep_line(struct note_writer *w)
{
	vec_push(&w->lines, buffer_take(&w->line));
}

static void list_events(struct note_writer *w)
{
	AUTO_FREE struct cost *totals =
		xcalloc(w->prof->events.len, sizeof(*totals));

	vec_each (row, &w->prof->rows)
		cost_add(&totals[row_context(w->prof, row)->event], &row->cost);
	for (uint32_t i = 1; i < w->prof->events.len; i++) {
		const struct event *event = &w->prof->events.at[i];
		const struct cost sums[SUM_COUNT] = {
			totals[i], event->filtered, event->missing,
			event->surplus, event->undecided
		};
		bool holds_any = event->has_negatives;

		buffer_puts(&w->line, "# event ");
		formatter_put_event(w->formatter, &w->line, i);
		for (size_t sum = 0; sum < SUM_COUNT; sum++) {
			const char *prefix = sum_prefixes[sum];
			const struct cost *cost = &sums[sum];

			holds_any |= !is_nothing(cost);
			if (sum == SUM_ROWS || !is_nothing(cost))
				buffer_printf(&w->line,
					      " %ssamples=%" PRIu64
					      " %sweight=%" PRIu64
					      " %scalls=%" PRIu64,
					      prefix, cost->samples, prefix,
					      cost->weight, prefix,
					      cost->calls);
		}
		if (event->measure !=
		    usual_measure(span_of(event_name(w->prof, i)),
				  span_of(event_unit(w->prof, i))))
			buffer_printf(&w->line, " measures=%s",
				      measure_names[event->measure]);
		if (event->method != EVENT_SAMPLED)
			buffer_printf(&w->line, " method=%s",
				      event_method_names[event->method]);
		if (event->is_default)
			buffer_puts(&w->line, " default=1");
		if (event->has_negatives)
			buffer_puts(&w->line, " negative=1");
		put_pair(w, "selection", w->prof->selection);
		if (w->prof->selection)
			buffer_printf(&w->line, " critical_path=%d",
				      w->prof->is_critical_path);
		// A profile with no samples still says what it would have
		// counted.
		if (holds_any || is_nothing(&w->prof->total))
			keep_line(w);
		w->line.len = 0;
	}
}

static void list_runs(struct note_writer *w)
{
	for (size_t i = 1; i < w->prof->runs.len; i++) {
		const struct run *run = &w->prof->runs.at[i];

		buffer_puts(&w->line, "# run ");
		buffer_put_span(&w->line,
				formatted_name(w->formatter, run->name));
		put_pair(w, "format", run->format);
		for (uint32_t bit = 0, listed = 0; bit < PRODUCER_TRAIT_COUNT;
		     bit++)
			if (run->traits >> bit & 1)
				buffer_printf(&w->line, "%s%s",
					      listed++ ? "," : " declares=",
					      producer_trait_names[bit]);
		put_pair(w, "about", run->about);
		for (enum fact fact = 0; fact < FACT_COUNT; fact++)
			if (fact_known(&run->facts, fact))
				buffer_printf(&w->line, " %s=%" PRIu64,
					      fact_names[fact],
					      fact_get(&run->facts, fact));
		keep_line(w);
	}
}

static void list_modules(struct note_writer *w)
{
	for (uint32_t i = 1; i < w->prof->modules.len; i++) {
		const struct module *module = &w->prof->modules.at[i];

		// Even without samples: another part of a merge may have some.
		if (!module->status && !module->recorded_ns)
			continue;
		buffer_puts(&w->line, "# module ");
		buffer_put_span(&w->line, formatted_module(w->formatter, i));
		if (module->recorded_ns)
			buffer_printf(&w->line, " recorded_ns=%" PRIu64,
				      module->recorded_ns);
		buffer_printf(&w->line, " status=%s",
			      binary_status_names[module->status]);
		put_pair(w, "binary", module->binary);
		put_pair(w, "refusal", module->refusal);
		put_pair(w, "package", module->package);
		put_pair(w, "binary_id", module->binary_id);
		for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
			if (module_has(module, trait))
				buffer_printf(&w->line, " %s=1",
					      trait_names[trait]);
		keep_line(w);
	}
}

void notes_put(struct row_formatter *formatter, struct buffer *out)
{
	struct note_writer w = { .prof = formatter->prof,
				 .formatter = formatter };

	list_events(&w);
	list_runs(&w);
	list_modules(&w);
	string_vec_sort(&w.lines);
	buffer_puts(out, "# " SAMPLES_SIGNATURE " " SAMPLES_VERSION "\n");
	vec_each (line, &w.lines)
		buffer_printf(out, "%s\n", *line);
	buffer_clear(&w.line);
	string_vec_clear(&w.lines);
}
