#include "readers/pprof/pprof.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "model/labels.h"
#include "readers/named.h"
#include "readers/pprof/outline.h"
#include "readers/pprof/profile.pb-c.h"
#include "readers/text.h"

// What one of the message's ids stands for.
struct by_id {
	uint64_t id;
	// Not part of the key: a mapping or a function...
	const void *message;
	// ...or a location in the model, and how many frames it holds.
	uint32_t location;
	size_t frames;
};

typedef TABLE(struct by_id) id_table;

// A column of values that becomes an event.
struct measure {
	size_t weights;
	// The column that counts its samples, if it is not uncounted.
	size_t counts;
	uint64_t scale;
	struct context context;
};

struct decoding {
	struct profile *prof;
	Pprof__Profile *in;
	uint32_t run;
	id_table mappings, functions, locations;
	// By position in the message.
	u32_vec strings;
	VEC(struct measure) measures;
};

static void decoding_clear(struct decoding *dec)
{
	pprof__profile__free_unpacked(dec->in, NULL);
	table_clear(&dec->mappings);
	table_clear(&dec->functions);
	table_clear(&dec->locations);
	vec_clear(&dec->strings);
	vec_clear(&dec->measures);
}

static struct error *read_strings(struct decoding *dec)
{
	if (!dec->in->n_string_table || dec->in->string_table[0].len)
		return error_new("the pprof profile lacks its table of names; "
				 "was the file cut short?");
	for (size_t i = 0; i < dec->in->n_string_table; i++) {
		const ProtobufCBinaryData *text = &dec->in->string_table[i];

		if (text->len > LIMIT_NAME_BYTES)
			return limit_error(LIMIT_NAME);
		vec_push(&dec->strings,
			 profile_intern(dec->prof,
					(struct span){ (const char *)text->data,
						       text->len }));
	}
	return NULL;
}

static struct error *string_id(const struct decoding *dec, int64_t index,
			       str_id *id_out)
{
	if ((uint64_t)index >= dec->strings.len)
		return error_new(
			"name %" PRId64 " is asked for, but the pprof "
			"profile has only %zu; was the file cut short?",
			index, dec->strings.len);
	*id_out = dec->strings.at[index];
	return NULL;
}

static struct error *string_at(const struct decoding *dec, int64_t index,
			       struct span *text_out)
{
	str_id id = 0;

	TRY(string_id(dec, index, &id));
	*text_out = strings_get(&dec->prof->strings, id);
	return NULL;
}

static void define_id(id_table *table, struct by_id entry)
{
	table_intern_before(table, &entry, message);
}

static const struct by_id *find_id(const id_table *table, uint64_t id)
{
	const struct by_id key = { .id = id };
	const uint32_t at = table_find_before(table, &key, message);

	return at == TABLE_NONE ? NULL : &table->at[at];
}

static struct error *undefined(const char *what, uint64_t id)
{
	return error_new(
		"%s %" PRIu64
		" is asked for, but the pprof profile does not define it",
		what, id);
}

static struct error *read_line(const struct decoding *dec,
			       const Pprof__Line *line, uint32_t module,
			       enum reason reason, uint32_t *frame)
{
	struct span name = { 0 };
	struct frame inner;
	const struct by_id *found = find_id(&dec->functions, line->function_id);

	if (!found)
		return undefined("function", line->function_id);

	const Pprof__Function *function = found->message;

	TRY(string_at(dec,
		      function->name ? function->name : function->system_name,
		      &name));
	TRY(named_frame(dec->prof, module, name, 0, reason, &inner));
	TRY(string_id(dec, function->filename, &inner.file));
	inner.line = line->line > 0 ? (uint32_t)MIN(line->line, UINT32_MAX) : 0;
	inner.outer = *frame;
	*frame = profile_frame(dec->prof, &inner);
	return NULL;
}

// An address with no name is left for the symbolizer.
static struct error *read_address(const struct decoding *dec,
				  const Pprof__Mapping *mapping,
				  uint64_t address, uint32_t *location_out)
{
	struct module module = { .kind = MODULE_FILE };

	TRY(string_id(dec, mapping->filename, &module.path));
	TRY(string_id(dec, mapping->build_id, &module.build_id));
	*location_out = profile_point(
		dec->prof, profile_module(dec->prof, &module),
		address - mapping->memory_start + mapping->file_offset);
	return NULL;
}

static struct error *read_location(const struct decoding *dec,
				   const Pprof__Location *in,
				   uint32_t *location_out)
{
	struct profile *prof = dec->prof;
	const Pprof__Mapping *mapping = NULL;
	struct span path = span_of("");
	enum reason reason = REASON_NONE;
	uint32_t frame = 0;

	if (in->mapping_id) {
		const struct by_id *found =
			find_id(&dec->mappings, in->mapping_id);

		if (!found)
			return undefined("mapping", in->mapping_id);
		mapping = found->message;
		TRY(string_at(dec, mapping->filename, &path));
	}

	const uint32_t module = named_module(prof, path, &reason);

	if (mapping && !in->n_line && reason == REASON_NO_SYMBOL &&
	    path.at[0] != '[')
		return read_address(dec, mapping, in->address, location_out);
	if (in->n_line > LIMIT_STACK_DEPTH)
		return limit_error(LIMIT_DEPTH);
	for (size_t i = in->n_line; i-- > 0;)
		TRY(read_line(dec, in->line[i], module, reason, &frame));
	*location_out = profile_named(
		prof, module,
		frame ? frame : profile_unknown_frame(prof, module, reason));
	return NULL;
}

static struct error *read_locations(struct decoding *dec)
{
	const Pprof__Profile *in = dec->in;

	for (size_t i = 0; i < in->n_mapping; i++)
		define_id(&dec->mappings,
			  (struct by_id){ in->mapping[i]->id,
					  .message = in->mapping[i] });
	for (size_t i = 0; i < in->n_function; i++)
		define_id(&dec->functions,
			  (struct by_id){ in->function[i]->id,
					  .message = in->function[i] });
	for (size_t i = 0; i < in->n_location; i++) {
		struct by_id place = { in->location[i]->id,
				       .frames = MAX(in->location[i]->n_line,
						     1U) };

		TRY(read_location(dec, in->location[i], &place.location));
		define_id(&dec->locations, place);
	}
	return NULL;
}

struct value_type {
	struct span name, unit;
	// What brings a time to nanoseconds; otherwise 1.
	uint64_t scale;
};

static struct error *read_type(const struct decoding *dec,
			       const Pprof__ValueType *in,
			       struct value_type *type_out)
{
	static const char *const times[] = { "nanoseconds", "microseconds",
					     "milliseconds", "seconds" };

	*type_out = (struct value_type){ .scale = 1 };
	TRY(string_at(dec, in->type, &type_out->name));
	TRY(string_at(dec, in->unit, &type_out->unit));

	const int thousands = SPAN_INDEX(type_out->unit, times);

	for (int i = 0; i < thousands; i++)
		type_out->scale *= 1000;
	if (thousands >= 0)
		type_out->unit = span_of(UNIT_NS);
	if (!type_out->unit.len)
		type_out->unit = span_of(UNIT_COUNT);
	if (!type_out->name.len)
		type_out->name = span_of(EVENT_SAMPLES);
	return NULL;
}

// Go writes "samples" before "cpu"; perf's converter, "cycles_sample" before
// "cycles_event".
static bool counts_samples(const struct value_type *type)
{
	return span_is(type->unit, UNIT_COUNT) &&
	       (span_is(type->name, EVENT_SAMPLES) ||
		span_ends(type->name, "sample"));
}

static struct error *read_measures(struct decoding *dec)
{
	const Pprof__Profile *in = dec->in;
	struct value_type period = { 0 };
	struct value_type type;

	if (!in->n_sample_type)
		return error_new("the pprof profile does not say what its "
				 "values count");
	if (in->period_type && in->period > 0)
		TRY(read_type(dec, in->period_type, &period));
	for (size_t i = 0; i < in->n_sample_type; i++) {
		struct measure measure = { .counts = i };

		TRY(read_type(dec, in->sample_type[i], &type));
		measure.context.uncounted = !counts_samples(&type);
		if (counts_samples(&type) && i + 1 < in->n_sample_type)
			TRY(read_type(dec, in->sample_type[++i], &type));
		else if (counts_samples(&type))
			measure.context.period = 1;
		measure.weights = i;
		measure.scale = type.scale;
		measure.context.event =
			profile_event(dec->prof, type.name, type.unit);
		measure.context.run = dec->prof->detail.runs ? dec->run : 0;
		measure.context.unwind = UNWIND_UNJUDGED;
		if (!measure.context.uncounted &&
		    span_equal(type.name, period.name) &&
		    span_equal(type.unit, period.unit))
			measure.context.period = multiply_saturating(
				(uint64_t)in->period, period.scale);
		vec_push(&dec->measures, measure);
	}
	return NULL;
}

// A number is kept as text, with its unit. A key that comes again, as pprof
// allows, has its values joined by commas.
static struct error *label_text(const struct decoding *dec,
				const Pprof__Label *label, str_id earlier,
				str_id *value_out)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	struct span unit = { 0 };

	TRY(string_id(dec, label->str, value_out));
	TRY(string_at(dec, label->num_unit, &unit));
	if (*value_out && !earlier)
		return NULL;
	if (earlier)
		buffer_printf(&text, "%s,", profile_text(dec->prof, earlier));
	if (*value_out)
		buffer_puts(&text, profile_text(dec->prof, *value_out));
	else if (label->num || unit.len)
		buffer_printf(&text, "%" PRId64 "%s%s", label->num,
			      unit.len ? " " : "", unit.at);
	if (text.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	*value_out = profile_intern(dec->prof, buffer_span(&text));
	return NULL;
}

static struct error *read_labels(const struct decoding *dec,
				 const Pprof__Sample *sample,
				 struct context *context)
{
	struct profile *prof = dec->prof;

	if (sample->n_label > LIMIT_SAMPLE_LABELS)
		return limit_error(LIMIT_LABELS);
	for (size_t i = 0; i < sample->n_label; i++) {
		struct span key = { 0 };
		str_id value = 0;

		TRY(string_at(dec, sample->label[i]->key, &key));
		TRY(label_text(dec, sample->label[i],
			       label_value(prof, context->labels, key.at),
			       &value));

		const int state = SPAN_INDEX(strings_get(&prof->strings, value),
					     state_names);

		if (span_is(key, "thread"))
			context->thread = value;
		else if (span_is(key, "state") && state >= 0)
			context->state = (enum state)state;
		else
			context->labels = label_set_with(prof, context->labels,
							 key.at, value);
	}
	return NULL;
}

static struct error *read_stack(const struct decoding *dec,
				const Pprof__Sample *sample,
				uint32_t *stack_out)
{
	size_t depth = 0;

	*stack_out = sample->n_location_id ? 0 : profile_no_stack(dec->prof);
	for (size_t i = sample->n_location_id; i-- > 0;) {
		const struct by_id *found =
			find_id(&dec->locations, sample->location_id[i]);

		if (!found)
			return undefined("location", sample->location_id[i]);
		depth += found->frames;
		if (depth > LIMIT_STACK_DEPTH)
			return limit_error(LIMIT_DEPTH);
		if (!i || dec->prof->detail.stacks)
			*stack_out = profile_stack(dec->prof, *stack_out,
						   found->location);
	}
	return NULL;
}

static void add_measure(const struct decoding *dec,
			const struct measure *measure,
			const struct context *labels, const int64_t *values,
			uint32_t stack)
{
	struct profile *prof = dec->prof;
	struct facts *facts = profile_facts(prof, dec->run);
	struct context context = measure->context;
	const struct cost cost = {
		.samples = context.uncounted
				   ? 0
				   : (uint64_t)values[measure->counts],
		.weight = multiply_saturating(
			(uint64_t)values[measure->weights], measure->scale),
	};

	if (!cost.samples && !cost.weight)
		return;
	// A weight that stands for no sample has an unknown number of them,
	// unless it has a state: a thread's time in one may be measured, not
	// sampled.
	context.uncounted |= !cost.samples && !labels->state;
	context.thread = labels->thread;
	context.labels = labels->labels;
	context.state = labels->state;
	profile_add(prof,
		    &(struct row){ TIME_UNKNOWN, stack,
				   profile_context(prof, &context), cost });
	fact_add(facts, FACT_SAMPLES, cost.samples);
	if (event_is_clock(prof, context.event) &&
	    !strcmp(profile_text(prof, prof->events.at[context.event].name),
		    EVENT_CPU)) {
		fact_add(facts, FACT_CPU_NS, cost.weight);
		fact_set(facts, FACT_CPU_IS_SAMPLED, 1);
	}
}

static struct error *read_sample(const struct decoding *dec,
				 const Pprof__Sample *sample)
{
	struct context labels = { 0 };
	uint32_t stack = 0;

	if (sample->n_value != dec->in->n_sample_type)
		return error_new("it has %zu values, where %zu are declared",
				 sample->n_value, dec->in->n_sample_type);
	for (size_t i = 0; i < sample->n_value; i++)
		if (sample->value[i] < 0)
			return error_add_line(
				error_new("a value is negative, so this is the "
					  "difference of two profiles"),
				"Give the two themselves to `profkit diff OLD "
				"NEW`.");
	TRY(read_labels(dec, sample, &labels));
	TRY(read_stack(dec, sample, &stack));
	vec_each (measure, &dec->measures)
		add_measure(dec, measure, &labels, sample->value, stack);
	return NULL;
}

static void note_clocks(const struct decoding *dec)
{
	struct facts *facts = profile_facts(dec->prof, dec->run);

	if (dec->in->duration_nanos > 0)
		fact_set(facts, FACT_WALL_NS,
			 (uint64_t)dec->in->duration_nanos);
	vec_each (measure, &dec->measures)
		if (measure->context.period &&
		    event_is_clock(dec->prof, measure->context.event))
			fact_set(facts, FACT_RATE_MILLIHZ,
				 1000 * NS_PER_SECOND /
					 measure->context.period);
}

static struct error *explain_undecodable(struct span bytes)
{
	const struct pprof_outline outline = pprof_outline(bytes);

	if (outline.end == bytes.len)
		return error_new("the pprof profile is damaged inside one of "
				 "its %zu records",
				 outline.fields);
	return error_new("at byte %zu: the pprof profile %s", outline.end,
			 outline.is_sound ? "ends inside a record, and cannot "
					    "be read in part"
					  : "is damaged");
}

static struct error *read_pprof(struct reading *reading, struct source *src)
{
	SCOPED(decoding_clear) struct decoding dec = { .prof = reading->prof };
	struct span bytes;

	TRY(source_whole(src, &bytes));
	dec.in = pprof__profile__unpack(NULL, bytes.len,
					(const uint8_t *)bytes.at);
	if (!dec.in)
		return explain_undecodable(bytes);
	source_skip(src, bytes.len);
	dec.run = profile_add_run(dec.prof, source_name(src), FORMAT_PPROF);
	TRY(read_strings(&dec));
	TRY(read_measures(&dec));
	TRY(read_locations(&dec));
	for (size_t i = 0; i < dec.in->n_sample; i++)
		TRY(error_prefix(read_sample(&dec, dec.in->sample[i]),
				 "sample %zu", i + 1));
	note_clocks(&dec);
	return NULL;
}

static bool is_pprof(struct span head)
{
	const struct pprof_outline outline =
		pprof_outline(span_first(head, READER_HEAD_BYTES));

	// Damage further on is better reported by the reader.
	return outline.fields >= (outline.is_sound ? 2U : 8U) &&
	       text_is_binary(span_first(head, outline.end));
}

const struct reader pprof_reader = { .recognises = is_pprof,
				     .read = read_pprof };
