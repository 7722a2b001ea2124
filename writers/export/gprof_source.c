// gprof's annotated source: each function's first line with its count of calls.
#include <inttypes.h>

#include "analysis/source_text.h"
#include "analysis/tally.h"
#include "writers/comments.h"
#include "writers/export/gprof_report.h"

enum {
	TOP_LINES = 10
};

struct counted_line {
	str_id file;
	uint32_t line;

	// Not part of the key.
	uint64_t calls;
};

typedef TABLE(struct counted_line) counted_line_table;

// For each function, its location with the lowest address; for the caller to
// free.
static uint32_t *first_locations(const struct profile *prof)
{
	uint32_t *first = xcalloc(prof->functions.len, sizeof(*first));

	for (uint32_t i = 1; i < prof->locations.len; i++) {
		const struct location *at = &prof->locations.at[i];
		const struct frame *frame = &prof->frames.at[at->frame];
		uint32_t *best = &first[frame->function];

		if (frame->line &&
		    (!*best ||
		     location_addr(at) <
			     location_addr(&prof->locations.at[*best])))
			*best = i;
	}
	return first;
}

static void count_lines(const struct export_job *job,
			const struct gprof_part *part,
			counted_line_table *lines_out)
{
	const struct profile *prof = job->prof;
	AUTO_FREE uint32_t *first = first_locations(prof);
	AUTO_FREE uint64_t *calls =
		xcalloc(prof->functions.len, sizeof(*calls));
	AUTO(tally_free) struct tally *tally = NULL;

	tally = tally_new(prof,
			  &(struct query){ .by.keys = KEY_BIT(KEY_FUNCTION),
					   .event = job->event });
	vec_each (entry, &tally->entries)
		calls[prof->frames.at[entry->frame].function] =
			entry->self.calls;
	for (uint32_t i = 1; i < prof->functions.len; i++) {
		const struct frame *frame =
			&prof->frames.at[prof->locations.at[first[i]].frame];
		const struct counted_line key = { frame->file, frame->line, 0 };

		if (first[i] && gprof_part_takes(part, i))
			table_entry_before(lines_out, &key, calls)->calls +=
				calls[i];
	}
}

static int by_file_and_line(const void *left, const void *right, void *prof)
{
	const struct counted_line *a = left, *b = right;

	return strcmp(profile_text(prof, a->file), profile_text(prof, b->file))
		       ?: COMPARE(a->line, b->line);
}

static int most_calls_first(const void *left, const void *right)
{
	const struct counted_line *a = left, *b = right;

	return COMPARE(b->calls, a->calls) ?: COMPARE(a->line, b->line);
}

static void put_text(FILE *out, const struct source_text *text,
		     const struct counted_line *lines, size_t count)
{
	size_t next = 0;

	for (uint32_t number = 1; number <= text->lines.len; number++) {
		AUTO_FREE char *line = source_text_line(text, number);

		if (next == count || lines[next].line != number)
			fprintf(out, "%16s", "");
		else if (lines[next++].calls)
			fprintf(out, "%12" PRIu64 " -> ",
				lines[next - 1].calls);
		else
			fprintf(out, "%12s -> ", "#####");
		say_line(out, "", line);
	}
}

// It reorders the lines.
static void put_summary(FILE *out, struct counted_line *lines, size_t count)
{
	uint64_t calls = 0;
	size_t called = 0;

	qsort(lines, count, sizeof(*lines), most_calls_first);
	fprintf(out, "\n\nTop %d Lines:\n\n     Line      Count\n\n",
		TOP_LINES);
	for (; called < count && lines[called].calls; called++) {
		calls += lines[called].calls;
		if (called < TOP_LINES)
			fprintf(out, "%9" PRIu32 " %10" PRIu64 "\n",
				lines[called].line, lines[called].calls);
	}
	fprintf(out,
		"\nExecution Summary:\n\n"
		"%9zu   Executable lines in this file\n"
		"%9zu   Lines executed\n"
		"%9.2f   Percent of the file executed\n\n"
		"%9" PRIu64 "   Total number of line executions\n"
		"%9.2f   Average executions per line\n",
		count, called, 100.0 * (double)called / (double)count, calls,
		(double)calls / (double)count);
}

static void put_file(const struct export_job *job, struct counted_line *lines,
		     size_t count)
{
	const struct source_file *source =
		profile_source(job->prof, lines->file);
	const char *path = profile_text(job->prof, lines->file);
	SCOPED(source_texts_clear) struct source_texts texts = { 0 };
	AUTO_FREE char *title = xasprintf("%s:", path);

	if (!source || source->status == SOURCE_MISSING) {
		remarks_add(job->remarks,
			    "%s was not found; -I DIR says where to look",
			    path);
		return;
	}
	if (source->status == SOURCE_CHANGED)
		remarks_add(
			job->remarks,
			"%s seems newer than the program, so counts may stand "
			"beside the wrong lines",
			path);
	say_line(job->out, "*** File ", title);
	put_text(job->out, source_text_of(&texts, job->prof, source->found),
		 lines, count);
	put_summary(job->out, lines, count);
}

void gprof_write_source(const struct export_job *job,
			const struct gprof_part *part)
{
	AUTO_TABLE counted_line_table lines = { 0 };

	count_lines(job, part, &lines);
	table_drop_index(&lines);
	vec_sort(&lines, by_file_and_line, job->prof);
	if (!lines.len)
		remarks_add(job->remarks, "-A has no source to show: that "
					  "takes a program built with -g");
	else if (!job->has_arcs)
		remarks_add(job->remarks,
			    "-A shows counts of calls, and this profile has "
			    "none; 'profkit annotate' shows its samples");
	for (size_t first = 0, end = 0; first < lines.len; first = end) {
		while (end < lines.len &&
		       lines.at[end].file == lines.at[first].file)
			end++;
		put_file(job, lines.at + first, end - first);
	}
}
