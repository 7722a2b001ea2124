// gprof's flat profile.
#include <inttypes.h>

#include "base/escape.h"
#include "writers/export/gprof_report.h"

static const char legend[] =
	"\n"
	" % time      the function's share of the whole profile\n"
	" cumulative  the sum of its time and that of the rows above\n"
	" self        the time in its own code\n"
	" calls       how often others called it; blank if that was not "
	"counted\n"
	" self/call   its own time for one call, on average\n"
	" total/call  the same with the time of what it calls\n"
	"\n"
	" Time comes from samples, so small differences are noise. 'profkit "
	"flat' gives\n"
	" each share's interval, and 'profkit audit' says how far to trust "
	"them.\n";

struct gprof_row {
	// Escaped, and kept in the rows' `names`.
	const char *name;
	uint64_t self, total, calls;
};

struct gprof_rows {
	VEC(struct gprof_row) list;
	struct strings names;
};

static void gprof_rows_clear(struct gprof_rows *rows)
{
	vec_clear(&rows->list);
	strings_clear(&rows->names);
}

static void add_row(struct gprof_rows *rows, struct span name,
		    struct gprof_row row)
{
	row.name = strings_get(&rows->names, strings_intern(&rows->names, name))
			   .at;
	vec_push(&rows->list, row);
}

static void add_functions(const struct gprof_report *report,
			  struct gprof_rows *rows)
{
	vec_each (index, &report->graph.by_self) {
		const struct graph_node *node = &report->graph.nodes[*index];
		const struct gprof_unit *unit = &report->functions[*index];

		if ((node->entry->self.weight || node->entry->self.calls) &&
		    gprof_part_takes(&report->style->flat,
				     graph_function_of(&report->graph, *index)))
			add_row(rows, span_of(node->caption),
				(struct gprof_row){
					.self = unit->self,
					.total = unit->self + unit->children,
					.calls = node->entry->self.calls -
						 MIN(node->entry->self.calls,
						     unit->recursive_calls) });
	}
}

// "parse (read.c:12 @ 11d7)", with the address of one of the line's samples.
static void add_lines(const struct gprof_report *report,
		      struct gprof_rows *rows)
{
	const struct profile *prof = report->job->prof;
	const struct query query = { .by.keys = KEY_BIT(KEY_FUNCTION) |
						KEY_BIT(KEY_LINE),
				     .event = report->job->event };
	AUTO(tally_free) struct tally *tally = tally_new(prof, &query);
	AUTO_VEC u32_vec order = { 0 };
	SCOPED(buffer_clear) struct buffer name = { 0 };

	tally_rank(tally, false, &order);
	vec_each (index, &order) {
		const struct tally_entry *entry = &tally->entries.at[*index];
		const struct frame *frame = &prof->frames.at[entry->frame];
		const struct span address =
			strings_get(&prof->strings, frame->address);

		if (!gprof_part_takes(&report->style->flat, frame->function))
			continue;
		name.len = 0;
		buffer_puts(&name,
			    caption_text_of_frame(&report->graph.captions, prof,
						  entry->frame));
		if (frame->line) {
			buffer_puts(&name, " (");
			escape_for_terminal(&name, path_base(profile_text(
							   prof, frame->file)));
			buffer_printf(&name, ":%" PRIu32 "%s%s)", frame->line,
				      address.len ? " @ " : "",
				      span_after(address, strlen("0x")).at);
		}
		add_row(rows, buffer_span(&name),
			(struct gprof_row){ .self = entry->self.weight,
					    .total = entry->self.weight,
					    .calls = entry->self.calls });
	}
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct gprof_row *)left)->name,
		      ((const struct gprof_row *)right)->name);
}

static void add_unused(const struct gprof_report *report,
		       struct gprof_rows *rows)
{
	const struct profile *prof = report->job->prof;
	const size_t first = rows->list.len;
	AUTO_FREE bool *is_used = xcalloc(prof->functions.len, sizeof(bool));
	SCOPED(buffer_clear) struct buffer name = { 0 };

	vec_each (entry, &report->graph.calls->tally->entries)
		is_used[prof->frames.at[entry->frame].function] |=
			entry->self.weight || entry->self.calls;
	for (uint32_t i = 1; i < prof->functions.len; i++) {
		if (is_used[i] || !gprof_part_takes(&report->style->flat, i) ||
		    !strcmp(function_name(prof, i), UNKNOWN_NAME))
			continue;
		name.len = 0;
		escape_for_terminal(&name, function_name(prof, i));
		add_row(rows, buffer_span(&name), (struct gprof_row){ 0 });
	}
	if (rows->list.len > first)
		qsort(rows->list.at + first, rows->list.len - first,
		      sizeof(struct gprof_row), by_name);
}

// The unit of time per call, as a power of 1000 below the unit of the totals:
// the first in which the costliest call comes to one or more.
static size_t per_call_unit(const struct gprof_report *report,
			    const struct gprof_rows *rows)
{
	double most = 0;
	size_t unit = 0;

	vec_each (row, &rows->list)
		if (row->calls)
			most = MAX(most, (double)row->total /
						 (double)row->calls /
						 report->scale);
	if (!report->style->is_like_gprof || most <= 0)
		return 1;
	for (; unit < 3 && most < 1; unit++)
		most *= 1000;
	return unit;
}

static void put_heading(const struct gprof_report *report, const char *per_call)
{
	const struct export_job *job = report->job;
	const int wider = report->places - 2;
	SCOPED(buffer_clear) struct buffer unit = { 0 };

	escape_as_word(&unit, event_is_clock(job->prof, job->event)
				      ? "seconds"
				      : export_event_name(job));
	fputs("Flat profile:\n\n", report->out);
	if (job->period)
		fprintf(report->out, "Each sample counts as %.9g %s.\n",
			(double)job->period / report->scale,
			buffer_text(&unit));
	else if (!job->total.weight && report->style->is_like_gprof)
		fputs(" no time accumulated\n\n", report->out);
	fprintf(report->out,
		"  %%   %*s %*s           self     total\n"
		" time %*s %*s    calls %3s/call %3s/call  name\n",
		10 + wider, "cumulative", 8 + wider, "self  ", 10 + wider,
		buffer_text(&unit), 8 + wider, buffer_text(&unit), per_call,
		per_call);
}

static void put_rows(const struct gprof_report *report,
		     const struct gprof_rows *rows)
{
	static const struct {
		const char *name;
		double in_one;
	} units[] = { { "s", 1 }, { "ms", 1e3 }, { "us", 1e6 }, { "ns", 1e9 } };
	const size_t unit = per_call_unit(report, rows);
	uint64_t cumulative = 0;

	put_heading(report, units[unit].name);
	vec_each (row, &rows->list) {
		const double per_call =
			report->scale / units[unit].in_one * (double)row->calls;

		cumulative += row->self;
		buffer_printf(report->text, "%6.2f",
			      export_percent(report->job, row->self));
		put_time(report, 9, (double)cumulative);
		put_time(report, 8, (double)row->self);
		if (row->calls) {
			put_count(report, 8, row->calls);
			put_decimal(report, 8, (double)row->self / per_call, 2);
			put_decimal(report, 8, (double)row->total / per_call,
				    2);
		} else {
			buffer_repeat(report->text, ' ', 27);
		}
		buffer_printf(report->text, "  %s\n", row->name);
		gprof_flush(report);
	}
}

void gprof_write_flat(const struct gprof_report *report)
{
	SCOPED(gprof_rows_clear) struct gprof_rows rows = { 0 };

	if (report->style->by_line)
		add_lines(report, &rows);
	else
		add_functions(report, &rows);
	if (report->style->with_unused)
		add_unused(report, &rows);
	put_rows(report, &rows);
	if (report->style->explains)
		fputs(legend, report->out);
}
