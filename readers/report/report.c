#include "readers/report/report.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "model/names.h"
#include "readers/named.h"
#include "readers/report/table.h"
#include "readers/text.h"

static const struct producer producer = { "perf-report",
					  BY_PERF | OMITS_SMALL };

enum {
	// The header of --header -I has lines for each CPU, which do not count.
	TRIAL_LINES = 200
};

struct report_input {
	struct profile *prof;
	struct source *src;
	uint32_t run;
	// The first event of each table of the run.
	u32_vec seen;
	bool has_rows;
	uint64_t unread;
	// Until the run that it is of is known.
	struct facts header;
	struct perf_table table;
	// A hierarchy's rows have the texts of the lines above them.
	str_id texts[REPORT_OTHER_TEXT + 1];
	struct buffer plain;
};

static void input_clear(struct report_input *in)
{
	vec_clear(&in->seen);
	perf_table_clear(&in->table);
	buffer_clear(&in->plain);
}

// perf colours its shares when it writes to a terminal.
static struct span without_colour(struct span line, struct buffer *plain)
{
	if (span_find_last(line, '\033') == SPAN_NOT_FOUND)
		return line;
	plain->len = 0;
	while (line.len) {
		const struct span text = span_cut(&line, '\033');

		buffer_put_span(plain, text);
		span_cut(&line, 'm');
	}
	return buffer_span(plain);
}

// What follows the words; empty if they are not there.
static struct span after(struct span line, const char *words)
{
	const size_t at = span_find(line, words);

	return span_after(line, at == SPAN_NOT_FOUND ? at : at + strlen(words));
}

// An event that is met again starts another report, and so another run.
static struct error *end_table(struct report_input *in)
{
	struct perf_table *table = &in->table;
	bool is_new_run = !in->run;

	if (!table->chains.owners.len)
		return NULL;
	vec_each (event, &in->seen)
		is_new_run |= *event == *table->events.at;
	if (is_new_run) {
		in->run = profile_add_run(in->prof, source_name(in->src),
					  &producer);
		in->seen.len = 0;
	}
	if (in->seen.len == LIMIT_EVENT_COUNT)
		return limit_error(LIMIT_EVENTS);
	vec_push(&in->seen, *table->events.at);
	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if (fact_known(&in->header, fact))
			fact_merge(profile_facts(in->prof, in->run), fact,
				   fact_get(&in->header, fact));
	in->header = (struct facts){ 0 };
	TRY(perf_table_add(table, in->run));
	perf_table_clear(table);
	return NULL;
}

// "cycles", "cycles, instructions" or "anon group { cycles, instructions }". A
// comma between two slashes parts an event's terms, and has no blank after it.
static void read_events(struct report_input *in, struct span names)
{
	struct span group = after(names, "{");

	if (group.len)
		names = span_cut(&group, '}');
	in->table.events.len = 0;
	do {
		const size_t len = span_find(names, ", ");

		vec_push(&in->table.events,
			 profile_intern(in->prof,
					span_trim(span_first(names, len))));
		names = span_after(span_after(names, len), strlen(", "));
	} while (names.len && in->table.events.len < REPORT_MOST_EVENTS);
}

// "13K of event 'cycles'", or before 2012 "13K cycles".
static void read_samples(struct report_input *in, struct span rest)
{
	struct perf_table *table = &in->table;
	struct span count = span_word(&rest), quoted = after(rest, "'");
	const size_t thousands = span_ends(count, "K")	 ? 1
				 : span_ends(count, "M") ? 2
							 : 0;

	table->samples_step = 1;
	for (size_t i = 0; i < thousands; i++)
		table->samples_step *= 1000;
	if (!span_to_u64(span_first(count, count.len - !!thousands),
			 &table->samples))
		table->samples = table->samples_step = 0;
	table->samples =
		multiply_saturating(table->samples, table->samples_step);
	read_events(in, quoted.len ? span_cut(&quoted, '\'') : rest);
}

static bool number_after(struct span line, const char *words,
			 uint64_t *value_out)
{
	struct span rest = after(line, words);

	return span_to_u64(span_word(&rest), value_out);
}

static struct error *read_comment(struct report_input *in, struct span line)
{
	const struct span text =
		span_trim(span_after(line, span_starts(line, "#")));
	struct report_layout layout;
	uint64_t number = 0;

	if (span_starts(text, "Samples: ") || span_starts(text, "Events: ")) {
		TRY(end_table(in));
		in->table.layout = (struct report_layout){ 0 };
		read_samples(in, after(text, ": "));
	} else if (report_parse_heading(line, &layout)) {
		TRY(end_table(in));
		in->table.layout = layout;
	} else if (number_after(text, "Total Lost Samples:", &number)) {
		TRY(end_table(in));
		fact_set(&in->header, FACT_LOST, number);
	}
	if (!in->table.chains.owners.len)
		number_after(text, "Event count (approx.):", &in->table.weight);
	return NULL;
}

static struct span text_of(const struct report_input *in,
			   enum report_column column)
{
	return profile_span(in->prof, in->texts[column]);
}

static str_id thread_of(const struct report_input *in)
{
	struct span name = text_of(in, REPORT_THREAD);
	uint64_t tid = 0;

	return span_to_u64(span_cut(&name, ':'), &tid)
		       ? profile_thread(in->prof, name,
					(int64_t)(tid & INT64_MAX))
		       : in->texts[REPORT_COMMAND];
}

// A row has the level of its first sample, which for a caller in a kernel
// without names may be the user's.
static bool is_in_kernel(struct span symbol)
{
	const struct span level = span_word(&symbol);
	uint64_t addr = 0;

	return span_is(level, "[k]") ||
	       (span_starts(span_trim(symbol), "0x") &&
		span_to_hex(span_trim(symbol), &addr) && addr >= KERNEL_START);
}

static struct error *locate(struct report_input *in, struct chain_owner *owner)
{
	struct profile *prof = in->prof;
	const struct span symbol = text_of(in, REPORT_SYMBOL);
	const struct span path = text_of(in, REPORT_MODULE);
	const struct span source = text_of(in, REPORT_LINE);
	const size_t colon = span_find_last(source, ':');
	const struct span name = chain_symbol(span_after(symbol, strlen("[.]")),
					      &(bool){ false });
	const bool is_kernel = is_in_kernel(symbol);
	enum reason reason = REASON_NONE;
	const uint32_t module = named_module(
		prof,
		is_kernel && (!path.len || span_is(path, UNKNOWN_NAME))
			? span_of("[kernel.kallsyms]")
		: span_starts(path, "[JIT]") ? span_of("//anon")
					     : path,
		&reason);
	uint64_t line = 0;
	struct frame frame;

	TRY(named_frame(prof, module, name, 0,
			path.len || module ? reason : REASON_NO_SYMBOL,
			&frame));
	if (is_kernel)
		frame.kind = FRAME_KERNEL;
	if (colon != SPAN_NOT_FOUND &&
	    span_to_u64(span_after(source, colon + 1), &line) && line) {
		frame.file = profile_intern(prof, span_first(source, colon));
		frame.line = (uint32_t)MIN(line, UINT32_MAX);
	}
	owner->name = profile_intern(prof, clone_origin(name));
	owner->location = profile_locate_frame(prof, module, &frame);
	return NULL;
}

static struct error *add_row(struct report_input *in,
			     const struct report_line *row)
{
	struct perf_table *table = &in->table;
	const double *first = row->figures[0];
	struct chain_owner owner = { .self = first[REPORT_SELF],
				     .total = MAX(first[REPORT_SELF],
						  first[REPORT_CHILDREN]) };
	size_t key = 0;

	for (size_t i = REPORT_COMMAND; i < REPORT_OTHER_TEXT; i++)
		if (row->texts[i].len || !table->layout.is_hierarchy)
			in->texts[i] = profile_intern(in->prof, row->texts[i]);
	if (!row->is_leaf)
		return NULL;
	TRY(locate(in, &owner));
	chains_add_owner(&table->chains, owner);
	vec_push(&table->threads, thread_of(in));
	for (size_t i = 0; i < table->events.len; i++)
		vec_push(&table->figures,
			 { row->figures[i][REPORT_SELF],
			   row->figures[i][REPORT_CHILDREN],
			   round_to_u64(row->figures[i][REPORT_SAMPLES]),
			   round_to_u64(row->figures[i][REPORT_PERIOD]) });
	while (key + 1 < table->layout.count &&
	       table->layout.columns[key] <= REPORT_OTHER_FIGURE)
		key++;
	table->chains.is_sorted_by_symbol =
		table->layout.columns[key] == REPORT_SYMBOL;
	in->has_rows = true;
	return NULL;
}

// -g flat and -g folded have shares too, but no symbol's level after them.
static bool looks_like_row(struct span line)
{
	return span_ends(span_word(&line), "%") && span_has(line, "] ");
}

static struct error *add_line(struct report_input *in, struct span line)
{
	struct perf_table *table = &in->table;
	const struct span text = span_trim(line);
	struct report_line row;

	if (line.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	if (span_starts(text, "#"))
		return read_comment(in, text);
	if (span_starts(text, "|") || span_starts(text, "--")) {
		chains_add_line(&table->chains, line);
		return NULL;
	}
	if (!table->layout.count)
		report_guess_layout(text, &table->layout);
	vec_extend(&table->events, 1);
	if (report_parse_row(&table->layout, table->events.len, line, &row))
		return add_row(in, &row);
	in->unread += looks_like_row(text);
	if (looks_like_row(text))
		text_note_bad_lines(&in->header, source_line_number(in->src),
				    1);
	else if (!chains_add_line(&table->chains, line))
		return read_comment(in, text);
	return NULL;
}

static struct error *read_report(struct reading *reading, struct source *src)
{
	SCOPED(input_clear)
	struct report_input in = { reading->prof, src,
				   .table.chains.prof = reading->prof };
	struct span line;

	while (source_line(src, &line))
		TRY(text_error_here(
			src, add_line(&in, without_colour(line, &in.plain))));
	TRY(end_table(&in));
	TRY(text_check_understood(src, in.unread, "a perf report"));
	return in.has_rows ? NULL
			   : error_new("this is the text of 'perf report', but "
				       "holds no row that can be read");
}

static bool is_report(struct span head)
{
	SCOPED(buffer_clear) struct buffer plain = { 0 };
	struct report_layout layout;
	struct span line;

	for (int i = 0; i < TRIAL_LINES && text_head_line(&head, &line);) {
		line = span_trim(without_colour(line, &plain));
		if (span_starts(line, "# Baseline"))
			return false;
		if (span_starts(line, "# Total Lost Samples") ||
		    report_parse_heading(line, &layout) ||
		    report_guess_layout(line, &layout))
			return true;
		i += !span_starts(line, "#");
	}
	return false;
}

const struct reader report_reader = { .is_text = true,
				      .recognises = is_report,
				      .read = read_report,
				      .producer = &producer };
