// The sample format's `#` lines: what belongs to no row.
#include "model/obstacles.h"
#include "readers/reader.h"
#include "readers/samples/stream.h"

static bool add_to_sum(struct cost *cost, struct span name, struct span value)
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

// Before version 3, a stream told of a critical path only by its options.
// Their values never start with a dash.
static bool options_ask_critical_path(struct span words)
{
	for (struct span word; (word = span_word(&words)).len;)
		if (span_is(span_cut(&word, ','), "--critical-path"))
			return true;
	return false;
}

// Streams that are summed are a critical path only if each selection is one.
static void add_selection(struct profile *prof, str_id words,
			  struct span critical_path)
{
	const bool is_path =
		critical_path.len
			? span_is(critical_path, "1")
			: options_ask_critical_path(profile_span(prof, words));

	prof->is_critical_path =
		is_path && (!prof->selection || prof->is_critical_path);
	prof->selection = !prof->selection || prof->selection == words
				  ? words
				  : profile_string(prof, "several selections");
}

// On every `#` line, keys that this version does not know are a later one's.
static bool read_event_note(struct sample_stream *stream, struct span subject,
			    struct span pairs)
{
	const uint32_t index = parse_event(&stream->parser, &subject);
	struct event *event = &stream->parser.prof->events.at[index];
	struct event_totals *totals = stream_totals(stream, index);
	struct cost *const sums[SUM_COUNT] = { &totals->stated,
					       &event->filtered,
					       &event->missing, &event->surplus,
					       &event->undecided };
	struct span critical_path = { 0 };
	str_id selection = 0;

	totals->is_stated = true;
	for (struct span value; (value = span_word(&pairs)).len;) {
		const struct span key = span_cut(&value, '=');
		const int measure = SPAN_INDEX(value, measure_names);
		const int method = SPAN_INDEX(value, event_method_names);

		if (span_is(key, "measures") && measure >= 0)
			event->measure = (enum measure)measure;
		if (span_is(key, "method") && method >= 0)
			event->method = (enum event_method)method;
		event->is_default |=
			span_is(key, "default") && span_is(value, "1");
		event->has_negatives |=
			span_is(key, "negative") && span_is(value, "1");
		if (span_is(key, "selection"))
			selection = parse_name(&stream->parser, value);
		if (span_is(key, "critical_path"))
			critical_path = value;
		for (size_t i = 0; i < SUM_COUNT; i++)
			if (span_starts(key, sum_prefixes[i]) &&
			    !add_to_sum(
				    sums[i],
				    span_after(key, strlen(sum_prefixes[i])),
				    value))
				return false;
	}
	if (selection)
		add_selection(stream->parser.prof, selection, critical_path);
	return true;
}

static uint32_t traits_named(struct span list)
{
	uint32_t traits = 0;

	while (list.len) {
		const int bit =
			SPAN_INDEX(span_cut(&list, ','), producer_trait_names);

		traits |= bit < 0 ? 0 : 1U << bit;
	}
	return traits;
}

static bool read_run_note(struct sample_stream *stream, struct span subject,
			  struct span pairs)
{
	const uint32_t index = stream_run(stream, subject);
	struct run *run = &stream->parser.prof->runs.at[index];

	for (struct span value; (value = span_word(&pairs)).len;) {
		const struct span key = span_cut(&value, '=');
		const int fact = SPAN_INDEX(key, fact_names);
		uint64_t amount = 0;

		if (span_is(key, "format"))
			run->format = parse_name(&stream->parser, value)
					      ?: run->format;
		if (span_is(key, "format") && producer_named(value))
			run->traits |= producer_named(value)->traits;
		if (span_is(key, "declares"))
			run->traits |= traits_named(value);
		if (span_is(key, "about"))
			run->about = parse_name(&stream->parser, value);
		// Version 1 did not say why.
		if (span_is(key, "perf_refused") &&
		    !fact_known(&run->facts, FACT_PERF_OBSTACLE))
			fact_set(&run->facts, FACT_PERF_OBSTACLE,
				 OBSTACLE_OTHER);
		if (fact < 0)
			continue;
		if (!span_to_u64(value, &amount))
			return false;
		fact_merge(&run->facts, (enum fact)fact, amount);
	}
	return true;
}

static bool read_module_note(struct sample_stream *stream, struct span subject,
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
		if (span_is(key, "binary_id"))
			said.binary_id = parse_name(&stream->parser, value);
		if (trait >= 0 && span_is(value, "1"))
			said.traits |= 1U << trait;
	}

	struct module *module = &stream->parser.prof->modules.at[index];

	module_note_recorded(module, said.recorded_ns);
	said.traits |= module->traits & 1U << TRAIT_PRUNED;
	module->traits |= said.traits & 1U << TRAIT_PRUNED;
	if (said.status > module->status) {
		module->status = said.status;
		module->binary = said.binary;
		module->refusal = said.refusal;
		module->traits = said.traits;
		module->package = said.package;
		module->binary_id = said.binary_id;
	}
	return true;
}

// Anything that is not a subject and pairs after a known word is a comment.
bool stream_read_note(struct sample_stream *stream, struct span line)
{
	const struct span word = span_word(&line);
	const struct span subject = span_word(&line);
	struct span pairs = line;

	if (span_is(word, SAMPLES_SIGNATURE) &&
	    !span_to_u64(subject, &stream->version))
		stream->version = 1;
	if (!span_has(span_word(&line), "="))
		return true;
	if (span_is(word, "event"))
		return read_event_note(stream, subject, pairs);
	if (span_is(word, "run"))
		return read_run_note(stream, subject, pairs);
	return !span_is(word, "module") ||
	       read_module_note(stream, subject, pairs);
}
