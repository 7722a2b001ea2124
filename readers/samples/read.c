#include <inttypes.h>

#include "base/file.h"
#include "model/spans.h"
#include "readers/samples/parse.h"
#include "readers/samples/samples.h"
#include "readers/text.h"

// A title or a mail's header may stand above the rows.
enum {
	LINES_TO_RECOGNISE = 100
};

struct named_run {
	str_id name;
	// Not part of the key.
	uint32_t run;
};

// What a stream says that an event's rows hold, and what they do.
struct balance {
	bool is_stated;
	struct cost stated, found;
};

struct stream {
	struct source *src;
	struct parser parser;
	TABLE(struct named_run) runs;
	VEC(struct balance) balances;
	bool is_signed, has_begun, is_cut;
	// That of the version which signed it.
	enum field last_field;
	uint64_t bad_lines, first_bad_line;
};

static void stream_clear(struct stream *stream)
{
	parser_clear(&stream->parser);
	table_clear(&stream->runs);
	vec_clear(&stream->balances);
}

static uint32_t run_named(struct stream *stream, struct span field)
{
	struct profile *prof = stream->parser.prof;
	const struct named_run wanted = { .name = parse_name(&stream->parser,
							     field) };
	struct named_run *known =
		table_entry_before(&stream->runs, &wanted, run);

	if (!known->run)
		known->run = profile_add_run(
			prof,
			wanted.name ? profile_text(prof, wanted.name)
				    : source_name(stream->src),
			FORMAT_SAMPLES);
	return known->run;
}

static struct balance *balance_of(struct stream *stream, uint32_t event)
{
	vec_extend(&stream->balances, (size_t)event + 1);
	return &stream->balances.at[event];
}

static bool add_to_account(struct cost *cost, struct span name,
			   struct span value)
{
	static const char *const names[] = { "samples", "weight", "calls" };
	uint64_t *const sums[] = { &cost->samples, &cost->weight,
				   &cost->calls };
	const int which = SPAN_INDEX(name, names);
	uint64_t amount = 0;

	if (which < 0)
		return true;
	if (!span_to_u64(value, &amount))
		return false;
	*sums[which] = add_saturating(*sums[which], amount);
	return true;
}

// On every `#` line, keys that this version does not know are a later one's.
static bool read_event_note(struct stream *stream, struct span subject,
			    struct span pairs)
{
	const uint32_t index = parse_event(&stream->parser, &subject);
	struct event *event = &stream->parser.prof->events.at[index];
	struct balance *balance = balance_of(stream, index);
	struct cost *const accounts[ACCOUNT_COUNT] = { &balance->stated,
						       &event->filtered,
						       &event->missing,
						       &event->surplus };

	balance->is_stated = true;
	for (struct span value; (value = span_word(&pairs)).len;) {
		const struct span key = span_cut(&value, '=');

		for (size_t i = 0; i < ACCOUNT_COUNT; i++)
			if (span_starts(key, account_prefixes[i]) &&
			    !add_to_account(
				    accounts[i],
				    span_after(key,
					       strlen(account_prefixes[i])),
				    value))
				return false;
	}
	return true;
}

static bool read_run_note(struct stream *stream, struct span subject,
			  struct span pairs)
{
	const uint32_t index = run_named(stream, subject);
	struct run *run = &stream->parser.prof->runs.at[index];

	for (struct span value; (value = span_word(&pairs)).len;) {
		const struct span key = span_cut(&value, '=');
		const int fact = SPAN_INDEX(key, fact_names);
		const int format = SPAN_INDEX(value, format_names);
		uint64_t amount = 0;

		if (span_is(key, "format") && format >= 0)
			run->format = (enum format)format;
		if (span_is(key, "about"))
			run->about = parse_name(&stream->parser, value);
		if (fact < 0)
			continue;
		if (!span_to_u64(value, &amount))
			return false;
		fact_merge(&run->facts, (enum fact)fact, amount);
	}
	return true;
}

static bool read_module_note(struct stream *stream, struct span subject,
			     struct span pairs)
{
	struct module said = { 0 };
	uint32_t index = 0;

	if (!parse_module(&stream->parser, subject, &index) || !index)
		return false;
	for (struct span value; (value = span_word(&pairs)).len;) {
		const struct span key = span_cut(&value, '=');
		const int trait = SPAN_INDEX(key, trait_names);
		const int status = SPAN_INDEX(value, binary_status_names);

		if (span_is(key, "recorded_ns") &&
		    !span_to_u64(value, &said.recorded_ns))
			return false;
		if (span_is(key, "status") && status >= 0)
			said.status = (enum binary_status)status;
		if (span_is(key, "binary"))
			said.binary = parse_name(&stream->parser, value);
		if (span_is(key, "refusal"))
			said.refusal = parse_name(&stream->parser, value);
		if (span_is(key, "package"))
			said.package = parse_name(&stream->parser, value);
		if (trait >= 0 && span_is(value, "1"))
			said.traits |= 1U << trait;
	}

	struct module *module = &stream->parser.prof->modules.at[index];

	if (!module->recorded_ns)
		module->recorded_ns = said.recorded_ns;
	if (said.status > module->status) {
		module->status = said.status;
		module->binary = said.binary;
		module->refusal = said.refusal;
		module->traits = said.traits;
		module->package = said.package;
	}
	return true;
}

// Anything that is not a subject and pairs after a known word is a comment.
static bool read_note(struct stream *stream, struct span line)
{
	const struct span word = span_word(&line);
	const struct span subject = span_word(&line);
	struct span pairs = line;

	if (span_is(word, SAMPLES_SIGNATURE)) {
		stream->is_signed = true;
		stream->last_field =
			span_is(subject, "1") ? FIELD_FRAMES : FIELD_COUNT - 1;
	}
	if (span_find(span_word(&line), "=") == SPAN_NOT_FOUND)
		return true;
	if (span_is(word, "event"))
		return read_event_note(stream, subject, pairs);
	if (span_is(word, "run"))
		return read_run_note(stream, subject, pairs);
	return !span_is(word, "module") ||
	       read_module_note(stream, subject, pairs);
}

static bool number_or_none(struct span field, uint64_t *value)
{
	return is_none(field) || span_to_u64(field, value);
}

// Splits a line, and reads the fields that need no profile.
static bool split_row(struct span line, struct span *fields, struct row *row,
		      struct context *context)
{
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields[i] = span_word(&line);

	const int state =
		is_none(fields[FIELD_STATE])
			? STATE_NONE
			: SPAN_INDEX(fields[FIELD_STATE], state_names);

	*row = (struct row){ .time_ns = TIME_UNKNOWN };
	*context =
		(struct context){ .state = (enum state)MAX(state, 0),
				  .uncounted = is_none(fields[FIELD_SAMPLES]) };
	return fields[FIELD_FUNCTION].len && state >= 0 &&
	       number_or_none(fields[FIELD_SAMPLES], &row->cost.samples) &&
	       number_or_none(fields[FIELD_WEIGHT], &row->cost.weight) &&
	       number_or_none(fields[FIELD_CALLS], &row->cost.calls) &&
	       number_or_none(fields[FIELD_TIME], &row->time_ns) &&
	       number_or_none(fields[FIELD_SPAN], &context->span_ns) &&
	       !(context->uncounted && is_none(fields[FIELD_WEIGHT]) &&
		 is_none(fields[FIELD_CALLS]));
}

static enum unwind unwind_named(struct span field)
{
	const int unwind = SPAN_INDEX(field, unwind_names);

	if (unwind >= 0)
		return (enum unwind)unwind;
	return span_starts(field, unwind_names[UNWIND_CUT]) ? UNWIND_CUT
							    : UNWIND_NONE;
}

// The calls of a row are those from its last caller to its leaf.
static void add_arc(struct profile *prof, struct row row, uint32_t event,
		    uint32_t run)
{
	const struct stack leaf = prof->stacks.at[row.stack];
	const struct context context = { .event = event,
					 .run = prof->detail.runs_of_arcs ? run
									  : 0,
					 .arcs = true };

	if (leaf.caller)
		row.stack = profile_stack(
			prof,
			profile_stack(prof, 0,
				      prof->stacks.at[leaf.caller].location),
			leaf.location);
	row.context = profile_context(prof, &context);
	row.cost = (struct cost){ .calls = row.cost.calls };
	profile_add(prof, &row);
}

static void add_row(struct stream *stream, struct row row,
		    struct context context, uint32_t run)
{
	struct profile *prof = stream->parser.prof;
	const uint64_t span_ns = context.span_ns;

	cost_add(&balance_of(stream, context.event)->found, &row.cost);
	if (row.cost.calls)
		add_arc(prof, row, context.event, run);
	if (row.cost.calls && !row.cost.samples && !row.cost.weight)
		return;
	context.run = prof->detail.runs ? run : 0;
	context.span_ns = 0;
	row.context = profile_context(prof, &context);
	row.cost.calls = 0;
	profile_add_span(prof, &row, span_ns);
}

// profkit ends every line, so one of its own that has no end and lacks a field,
// or some of its frames, was cut.
static bool was_cut(const struct stream *stream, const struct span *fields)
{
	return stream->is_signed && !source_line_was_ended(stream->src) &&
	       (!fields[stream->last_field].len ||
		count_items(fields[FIELD_FRAMES]) !=
			count_items(fields[FIELD_STACK]));
}

// A script may have changed the weight, so only a possible sum is believed.
static bool read_squares(struct span field, struct cost *cost)
{
	const double weight = (double)cost->weight;

	if (is_none(field))
		return true;
	if (!span_to_decimal(field, &cost->squares))
		return false;
	cost->squares = cost->samples ? MIN(cost->squares, weight * weight) : 0;
	return true;
}

static bool read_row(struct stream *stream, struct span line)
{
	struct parser *parser = &stream->parser;
	struct span fields[FIELD_COUNT];
	struct context context;
	struct row row;

	if (!split_row(line, fields, &row, &context) ||
	    was_cut(stream, fields) ||
	    !parse_labels(parser, fields, &context.labels) ||
	    !parse_stack(parser, fields,
			 parser->prof->detail.stacks || row.cost.calls,
			 &row.stack))
		return false;
	context.event = parse_event(parser, &fields[FIELD_EVENT]);
	if (!number_or_none(span_cut(&fields[FIELD_EVENT], ','),
			    &context.period))
		return false;
	if (is_none(fields[FIELD_WEIGHT]))
		row.cost.weight = multiply_saturating(row.cost.samples,
						      MAX(context.period, 1U));
	if (!read_squares(fields[FIELD_SQUARES], &row.cost))
		return false;
	context.thread = parse_name(parser, fields[FIELD_THREAD]);
	context.unwind = unwind_named(fields[FIELD_UNWIND]);
	add_row(stream, row, context, run_named(stream, fields[FIELD_RUN]));
	return true;
}

static bool starts_with_a_count(struct span line)
{
	uint64_t count = 0;
	const struct span samples = span_word(&line);
	const struct span weight = span_word(&line);

	return weight.len && number_or_none(samples, &count) &&
	       number_or_none(weight, &count);
}

static void read_line(struct stream *stream, struct span line)
{
	const bool is_note = span_starts(line, "#");

	if (!line.len)
		return;
	// A NUL would end a name early, and only damage puts one there.
	if (!memchr(line.at, '\0', line.len) &&
	    (is_note ? read_note(stream, span_after(line, 1))
		     : read_row(stream, line))) {
		stream->has_begun |= !is_note || stream->is_signed;
	} else if (stream->is_signed && !source_line_was_ended(stream->src)) {
		stream->is_cut = true;
	} else if (stream->has_begun || is_note || starts_with_a_count(line)) {
		if (!stream->bad_lines++)
			stream->first_bad_line =
				source_line_number(stream->src);
	}
}

static struct cost excess(const struct cost *a, const struct cost *b)
{
	return (struct cost){ .samples =
				      a->samples - MIN(a->samples, b->samples),
			      .weight = a->weight - MIN(a->weight, b->weight),
			      .calls = a->calls - MIN(a->calls, b->calls) };
}

static void close_accounts(struct stream *stream)
{
	for (size_t i = 0; i < stream->balances.len; i++) {
		const struct balance *balance = &stream->balances.at[i];
		const struct cost missing =
			excess(&balance->stated, &balance->found);
		const struct cost surplus =
			excess(&balance->found, &balance->stated);
		struct event *event = &stream->parser.prof->events.at[i];

		if (!balance->is_stated)
			continue;
		cost_add(&event->missing, &missing);
		cost_add(&event->surplus, &surplus);
	}
}

// What is wrong with the file belongs to no run, so the first one carries it.
static void note_damage(struct stream *stream)
{
	const uint32_t run = stream->runs.len ? stream->runs.at[0].run
					      : run_named(stream, span_of("-"));
	struct facts *facts = profile_facts(stream->parser.prof, run);

	if (stream->is_cut)
		fact_set(facts, FACT_TRUNCATED_AT, source_offset(stream->src));
	text_note_bad_lines(facts, stream->first_bad_line, stream->bad_lines);
}

static struct error *read_samples(struct reading *reading, struct source *src)
{
	AUTO_FREE char *folder = path_folder(source_name(src));
	SCOPED(stream_clear)
	struct stream stream = { .src = src,
				 .parser = { .prof = reading->prof,
					     .beside = profile_string(
						     reading->prof, folder) } };
	struct span line;

	while (source_line(src, &line)) {
		read_line(&stream, span_trim(line));
		TRY(text_error_here(src, TAKE(stream.parser.refusal)));
	}
	if (stream.bad_lines && !stream.balances.len)
		return error_add_line(
			error_new("line %" PRIu64
				  ": this is no row of the sample format, and "
				  "neither is any other",
				  stream.first_bad_line),
			"A row is at least: samples weight calls event state "
			"run thread time function");
	parser_settle_callers(&stream.parser);
	close_accounts(&stream);
	note_damage(&stream);
	return NULL;
}

static bool recognises_samples(struct span head)
{
	struct span text;

	for (int i = 0; i < LINES_TO_RECOGNISE && text_head_line(&head, &text);
	     i++) {
		const struct span line = span_trim(text);
		struct span fields[FIELD_COUNT];
		struct context context;
		struct row row;

		if (span_starts(line, "#")) {
			struct span words = span_after(line, 1);

			if (span_is(span_word(&words), SAMPLES_SIGNATURE))
				return true;
			// Sorting can bring any number of notes to the top.
			i--;
		} else if (split_row(line, fields, &row, &context)) {
			return true;
		}
	}
	return false;
}

const struct reader samples_reader = { .is_text = true,
				       .recognises = recognises_samples,
				       .read = read_samples };
