// The text form, and the way into both forms.
#include <inttypes.h>

#include "model/packed_syntax.h"
#include "readers/samples/samples.h"
#include "readers/samples/unpack.h"
#include "readers/text.h"

// A title or a mail's header may stand above the rows.
enum {
	LINES_TO_RECOGNISE = 100
};

struct known_context {
	struct digest text;
	// Not part of the key. Its run is zero until it has been read.
	struct row_context context;
};

// The last row from its function on. profkit writes the rows of a stack side by
// side, so most rows have the same tail, which is split and parsed once.
struct row_tail {
	struct buffer text;
	// Those before the function are the present row's.
	struct span fields[FIELD_COUNT];
	// For rows without calls, and with; zero until it is parsed.
	uint32_t stacks[2];
};

struct text_stream {
	struct sample_stream stream;
	TABLE(struct known_context) contexts;
	struct row_tail tail;
	struct buffer scratch;
	bool has_begun;
	struct stream_damage damage;
	uint64_t bad_lines, first_bad_line;
};

static void row_tail_clear(struct row_tail *tail)
{
	buffer_clear(&tail->text);
}

static void text_stream_clear(struct text_stream *text)
{
	sample_stream_clear(&text->stream);
	table_clear(&text->contexts);
	row_tail_clear(&text->tail);
	buffer_clear(&text->scratch);
}

// profkit's own rows are long, and have single tabs, which are found faster
// than blanks of any kind. False if the text has others.
static bool split_at_tabs(struct span tail, struct span *fields)
{
	for (const char *blank = " \v\f"; *blank; blank++)
		if (memchr(tail.at, *blank, tail.len))
			return false;
	for (size_t i = FIELD_FUNCTION; i < FIELD_COUNT; i++) {
		fields[i] = span_cut(&tail, '\t');
		if (!fields[i].len && tail.len)
			return false;
	}
	return true;
}

static void split_row(struct span line, struct row_tail *tail)
{
	for (size_t i = 0; i < FIELD_FUNCTION; i++)
		tail->fields[i] = span_word(&line);
	line = span_trim(line);
	if (span_equal(line, buffer_span(&tail->text)))
		return;
	tail->text.len = 0;
	buffer_put_span(&tail->text, line);
	line = buffer_span(&tail->text);
	if (!split_at_tabs(line, tail->fields))
		for (size_t i = FIELD_FUNCTION; i < FIELD_COUNT; i++)
			tail->fields[i] = span_word(&line);
	memset(tail->stacks, 0, sizeof(tail->stacks));
}

// A NUL would end a name early, and only damage puts one there.
static bool is_text(struct span line)
{
	return !memchr(line.at, '\0', line.len);
}

static bool parse_costs(const struct span *fields, struct row *row)
{
	struct cost *cost = &row->cost;

	*row = (struct row){ .time_ns = TIME_UNKNOWN };
	return fields[FIELD_FUNCTION].len &&
	       parse_number(fields[FIELD_SAMPLES], &cost->samples) &&
	       parse_number(fields[FIELD_WEIGHT], &cost->weight) &&
	       parse_number(fields[FIELD_CALLS], &cost->calls) &&
	       parse_number(fields[FIELD_TIME], &row->time_ns) &&
	       parse_number(fields[FIELD_LONGEST], &cost->longest_ns) &&
	       (is_none(fields[FIELD_SQUARES]) ||
		span_to_decimal(fields[FIELD_SQUARES], &cost->squares)) &&
	       !(is_none(fields[FIELD_SAMPLES]) &&
		 is_none(fields[FIELD_WEIGHT]) && is_none(fields[FIELD_CALLS]));
}

// profkit ends every line, so one of its own that has no end and lacks a field,
// or some of its frames, was cut.
static bool was_cut(const struct sample_stream *stream,
		    const struct span *fields)
{
	return stream->version && !source_line_was_ended(stream->src) &&
	       (!fields[stream->version == 1 ? FIELD_FRAMES : FIELD_SQUARES]
			 .len ||
		count_items(fields[FIELD_FRAMES]) !=
			count_items(fields[FIELD_STACK]));
}

// Null if it is broken. Good until the next call.
static struct row_context *context_of(struct text_stream *text,
				      const struct span *fields)
{
	const bool is_uncounted = is_none(fields[FIELD_SAMPLES]);

	text->scratch.len = 0;
	for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++) {
		const struct span field = fields[context_fields[i]];

		buffer_put_span(&text->scratch, field);
		buffer_putc(&text->scratch, ' ');
	}

	const struct known_context wanted = {
		.text = digest_bytes(text->scratch.at, text->scratch.len,
				     is_uncounted)
	};
	struct row_context *context =
		&table_entry_before(&text->contexts, &wanted, context)->context;

	return context->run || stream_read_context(&text->stream, fields,
						   is_uncounted, context)
		       ? context
		       : NULL;
}

static bool read_row(struct text_stream *text, struct span line)
{
	struct parser *parser = &text->stream.parser;
	const struct span *fields = text->tail.fields;
	struct row row;

	split_row(line, &text->tail);
	if (!parse_costs(fields, &row) || was_cut(&text->stream, fields))
		return false;

	const bool is_of_calls = cost_is_of_calls(&row.cost);
	uint32_t *stack = &text->tail.stacks[is_of_calls];

	row.stack = *stack;
	if (!row.stack &&
	    !parse_stack(parser, fields,
			 parser->prof->detail.stacks || is_of_calls,
			 &row.stack))
		return false;
	*stack = row.stack;

	struct row_context *context = context_of(text, fields);

	if (!context)
		return false;
	if (is_none(fields[FIELD_WEIGHT]))
		row.cost.weight = multiply_saturating(
			row.cost.samples, MAX(context->context.period, 1U));
	stream_add_row(&text->stream, row, context);
	return true;
}

static bool starts_with_a_count(struct span line)
{
	uint64_t count = 0;
	const struct span samples = span_word(&line);
	const struct span weight = span_word(&line);

	return weight.len && parse_number(samples, &count) &&
	       parse_number(weight, &count);
}

static void read_line(struct text_stream *text, struct span line)
{
	struct sample_stream *stream = &text->stream;
	const bool is_note = span_starts(line, "#");

	if (!line.len)
		return;
	if (is_text(line) &&
	    (is_note ? stream_read_note(stream, span_after(line, 1))
		     : read_row(text, line))) {
		text->has_begun |= !is_note || stream->version;
	} else if (stream->version && !source_line_was_ended(stream->src)) {
		text->damage.is_cut = true;
	} else if (text->has_begun || is_note || starts_with_a_count(line)) {
		if (!text->bad_lines++)
			text->first_bad_line = source_line_number(stream->src);
	}
}

// Reads to the end of the input, or to where its packed form takes over.
static struct error *read_lines(struct text_stream *text)
{
	struct source *src = text->stream.src;
	struct span line;

	while (!source_starts(src, BLOCK_MAGIC) && source_line(src, &line)) {
		read_line(text, span_trim(line));
		TRY(text_error_here(src, TAKE(text->stream.parser.refusal)));
	}
	return NULL;
}

// Either form may have been appended to the other.
static struct error *read_stream(struct reading *reading, struct source *src,
				 bool starts_packed)
{
	SCOPED(text_stream_clear) struct text_stream text = { 0 };

	sample_stream_init(&text.stream, reading->prof, src);
	if (!starts_packed)
		TRY(read_lines(&text));
	for (bool more = starts_packed; more || source_starts(src, BLOCK_MAGIC);
	     more = false) {
		TRY(unpack_blocks(&text.stream, &text.damage));
		if (source_starts(src, "# " SAMPLES_SIGNATURE))
			TRY(read_lines(&text));
	}
	if (text.bad_lines && !text.stream.totals.len)
		return error_add_line(
			error_new("line %" PRIu64
				  ": this is no row of the sample format, and "
				  "neither is any other",
				  text.first_bad_line),
			"A row is at least: samples weight calls event state "
			"run thread time function");
	TRY(text_check_understood(src, text.bad_lines, "profkit's samples"));
	parser_find_callers_modules(&text.stream.parser);

	struct run *run = stream_finish(&text.stream);
	struct facts *facts = &run->facts;

	if (text.damage.is_cut || text.damage.bad_blocks || text.bad_lines ||
	    source_was_cut(src))
		run->damaged_stream =
			profile_string(reading->prof, source_name(src));
	if (text.damage.is_cut)
		fact_set(facts, FACT_TRUNCATED_AT, source_offset(src));
	if (text.damage.bad_blocks)
		fact_add(facts, FACT_BAD_RECORDS, text.damage.bad_blocks);
	text_note_bad_lines(facts, text.first_bad_line, text.bad_lines);
	return NULL;
}

static struct error *read_samples(struct reading *reading, struct source *src)
{
	return read_stream(reading, src, false);
}

static struct error *read_packed(struct reading *reading, struct source *src)
{
	return read_stream(reading, src, true);
}

static bool recognises_samples(struct span head)
{
	SCOPED(row_tail_clear) struct row_tail tail = { 0 };
	struct span text;

	for (int i = 0; i < LINES_TO_RECOGNISE && text_head_line(&head, &text);
	     i++) {
		const struct span line = span_trim(text);
		enum state state;
		struct row row;

		if (span_starts(line, "#")) {
			struct span words = span_after(line, 1);

			if (span_is(span_word(&words), SAMPLES_SIGNATURE))
				return true;
			// Sorting can bring any number of notes to the top.
			i--;
			continue;
		}
		split_row(line, &tail);
		if (parse_costs(tail.fields, &row) &&
		    parse_state(tail.fields[FIELD_STATE], &state))
			return true;
	}
	return false;
}

const struct reader samples_reader = { .is_text = true,
				       .recognises = recognises_samples,
				       .read = read_samples };

// A later block serves as well, should the first be damaged.
static bool recognises_packed(struct span head)
{
	return !span_starts(head, "#") &&
	       span_has(span_first(head, READER_HEAD_BYTES), BLOCK_MAGIC);
}

const struct reader packed_reader = { .recognises = recognises_packed,
				      .read = read_packed };
