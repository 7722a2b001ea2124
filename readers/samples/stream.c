#include "readers/samples/stream.h"

#include "base/file.h"
#include "model/spans.h"

struct named_run {
	str_id name;
	// Not part of the key.
	uint32_t run;
};

void sample_stream_init(struct sample_stream *stream, struct profile *prof,
			struct source *src)
{
	AUTO_FREE char *folder = path_folder(source_name(src));

	stream->src = src;
	stream->parser =
		(struct parser){ .prof = prof,
				 .beside = profile_string(prof, folder) };
}

void sample_stream_clear(struct sample_stream *stream)
{
	parser_clear(&stream->parser);
	table_clear(&stream->runs);
	vec_clear(&stream->totals);
}

uint32_t stream_run(struct sample_stream *stream, struct span field)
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
			&(const struct producer){ "samples", 0 });
	return known->run;
}

struct event_totals *stream_totals(struct sample_stream *stream, uint32_t event)
{
	vec_extend(&stream->totals, (size_t)event + 1);
	return &stream->totals.at[event];
}

static enum unwind unwind_named(struct span field)
{
	const int unwind = SPAN_INDEX(field, unwind_names);

	if (unwind >= 0)
		return (enum unwind)unwind;
	return span_starts(field, unwind_names[UNWIND_CUT]) ? UNWIND_CUT
							    : UNWIND_NONE;
}

bool stream_read_context(struct sample_stream *stream,
			 const struct span *fields, bool is_uncounted,
			 struct row_context *context_out)
{
	struct parser *parser = &stream->parser;
	struct context *context = &context_out->context;
	struct span event = fields[FIELD_EVENT];

	*context_out =
		(struct row_context){ .context.uncounted = is_uncounted };
	if (!parse_state(fields[FIELD_STATE], &context->state) ||
	    !parse_number(fields[FIELD_SPAN], &context_out->span_ns) ||
	    !parse_labels(parser, fields, &context->labels))
		return false;
	context->event = parse_event(parser, &event);
	if (!parse_number(span_cut(&event, ','), &context->period))
		return false;
	context->thread = parse_name(parser, fields[FIELD_THREAD]);
	context->unwind = unwind_named(fields[FIELD_UNWIND]);
	context_out->run = stream_run(stream, fields[FIELD_RUN]);
	return true;
}

// Calls have neither a state nor a span.
static uint32_t context_of_calls(struct profile *prof,
				 const struct row_context *from)
{
	return profile_context(
		prof, &(struct context){
			      .event = from->context.event,
			      .run = prof->detail.runs_of_arcs ? from->run : 0,
			      .thread = from->context.thread,
			      .labels = from->context.labels,
			      .unwind = from->context.unwind,
			      .arcs = true });
}

void stream_add_row(struct sample_stream *stream, struct row row,
		    struct row_context *context)
{
	struct profile *prof = stream->parser.prof;

	cost_add(&stream_totals(stream, context->context.event)->found,
		 &row.cost);
	if (cost_is_of_calls(&row.cost)) {
		const bool weighs = row.cost.samples || row.cost.weight;
		const struct cost calls = {
			.calls = row.cost.calls,
			.inclusive = weighs ? 0
					    : (double)round_to_u64(
						      row.cost.inclusive),
		};

		if (!context->of_calls)
			context->of_calls = context_of_calls(prof, context);
		profile_add_soon(prof, &stream->batch,
				 &(struct row){ row.time_ns, row.stack,
						context->of_calls, calls });
		if (!weighs)
			return;
	}
	if (!context->of_samples) {
		struct context of_samples = context->context;

		of_samples.run = profile_kept_run(prof, context->run);
		context->of_samples = profile_context(prof, &of_samples);
	}
	row.context = context->of_samples;
	row.cost.calls = 0;
	// A script may have changed the weight, so only a possible sum counts.
	row.cost.squares = cost_possible_squares(&row.cost, &context->context);
	// Before a span is divided, so that the time step changes no interval.
	if (row.cost.squares <= 0)
		row.cost.squares = cost_even_squares(&row.cost);
	if (context->span_ns)
		profile_add_span(prof, &row, context->span_ns);
	else
		profile_add_soon(prof, &stream->batch, &row);
}

static struct cost excess(const struct cost *a, const struct cost *b)
{
	return (struct cost){
		.samples = subtract_saturating(a->samples, b->samples),
		.weight = subtract_saturating(a->weight, b->weight),
		.calls = subtract_saturating(a->calls, b->calls)
	};
}

static void compare_totals(struct sample_stream *stream)
{
	for (size_t i = 0; i < stream->totals.len; i++) {
		const struct event_totals *totals = &stream->totals.at[i];
		const struct cost missing =
			excess(&totals->stated, &totals->found);
		const struct cost surplus =
			excess(&totals->found, &totals->stated);
		struct event *event = &stream->parser.prof->events.at[i];

		if (!totals->is_stated)
			continue;
		cost_add(&event->missing, &missing);
		cost_add(&event->surplus, &surplus);
	}
}

// What is wrong with the file belongs to no run, so the first one carries it.
struct run *stream_finish(struct sample_stream *stream)
{
	profile_flush(stream->parser.prof, &stream->batch);
	compare_totals(stream);

	const uint32_t run = stream->runs.len
				     ? stream->runs.at[0].run
				     : stream_run(stream, span_of("-"));

	return &stream->parser.prof->runs.at[run];
}
