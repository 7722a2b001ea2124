#include "readers/pprof/pprof.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/limits.h"
#include "model/labels.h"
#include "readers/pprof/input.h"
#include "readers/script/event_name.h"

static const struct producer producer = { "pprof",
					  BY_SIGNAL | NAMES_PLACEHOLDERS };

static void pprof_input_clear(struct pprof_input *in)
{
	vec_clear(&in->strings);
	vec_clear(&in->columns);
	vec_clear(&in->events);
	table_clear(&in->mappings);
	table_clear(&in->functions);
	table_clear(&in->locations);
}

static struct error *read_string_or_number(void *context,
					   const struct pprof_record *record)
{
	struct pprof_input *in = context;

	if (record->field == PPROF_DURATION_NS)
		in->duration_ns = (int64_t)record->value;
	else if (record->field == PPROF_PERIOD)
		in->period = (int64_t)record->value;
	else if (record->field == PPROF_DEFAULT_SAMPLE_TYPE)
		in->default_column = (int64_t)record->value;
	else if (record->field == PPROF_DROP_FRAMES)
		in->drop_frames = (int64_t)record->value;
	else if (record->field == PPROF_KEEP_FRAMES)
		in->keep_frames = (int64_t)record->value;
	else if (record->bytes.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	else
		vec_push(&in->strings, profile_intern(in->prof, record->bytes));
	return NULL;
}

struct error *pprof_string_id(const struct pprof_input *in, int64_t index,
			      str_id *id_out)
{
	if ((uint64_t)index >= in->strings.len)
		return error_new(
			"name %" PRId64 " is asked for, but the pprof "
			"profile has only %zu; was the file cut short?",
			index, in->strings.len);
	*id_out = in->strings.at[index];
	return NULL;
}

struct error *pprof_string(const struct pprof_input *in, int64_t index,
			   struct span *text_out)
{
	str_id id = 0;

	TRY(pprof_string_id(in, index, &id));
	*text_out = profile_span(in->prof, id);
	return NULL;
}

// A number is kept as text, with its unit. A key that comes again, as pprof
// allows, has its values joined by commas.
static struct error *label_text(const struct pprof_input *in,
				const Pprof__Label *label, str_id earlier,
				str_id *value_out)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	struct span unit = { 0 };

	TRY(pprof_string_id(in, label->str, value_out));
	TRY(pprof_string(in, label->num_unit, &unit));
	if (*value_out && !earlier)
		return NULL;
	if (earlier)
		buffer_printf(&text, "%s,", profile_text(in->prof, earlier));
	if (*value_out)
		buffer_puts(&text, profile_text(in->prof, *value_out));
	else if (label->num || unit.len)
		buffer_printf(&text, "%" PRId64 "%s%s", label->num,
			      unit.len ? " " : "", unit.at);
	if (text.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	*value_out = profile_intern(in->prof, buffer_span(&text));
	return NULL;
}

static struct error *read_labels(const struct pprof_input *in,
				 const Pprof__Sample *sample,
				 struct context *context)
{
	struct profile *prof = in->prof;

	if (sample->n_label > LIMIT_SAMPLE_LABELS)
		return limit_error(LIMIT_LABELS);
	for (size_t i = 0; i < sample->n_label; i++) {
		struct span key = { 0 };
		str_id value = 0;

		TRY(pprof_string(in, sample->label[i]->key, &key));
		TRY(label_text(in, sample->label[i],
			       label_value(prof, context->labels, key.at),
			       &value));

		const int state =
			SPAN_INDEX(profile_span(prof, value), state_names);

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

static struct error *add_sample(const struct pprof_input *in,
				const Pprof__Sample *sample)
{
	struct context labels = { 0 };
	uint32_t stack = 0;

	TRY(read_labels(in, sample, &labels));
	TRY(pprof_stack(in, sample, &stack));
	pprof_add_values(in, sample->value, &labels, stack);
	return NULL;
}

static struct error *read_sample(void *context,
				 const struct pprof_record *record)
{
	struct pprof_input *in = context;

	in->samples++;
	return error_prefix(add_sample(in, record->message), "sample %zu",
			    in->samples);
}

static struct error *read_pprof(struct reading *reading, struct source *src)
{
	const struct stat *status = source_status(src);
	AUTO_FREE char *folder = path_folder(source_name(src));
	SCOPED(pprof_input_clear)
	struct pprof_input in = {
		.prof = reading->prof,
		.recorded_ns = status ? file_mtime_ns(status) : 0,
		.beside = profile_string(reading->prof, folder)
	};

	TRY(source_whole(src, &in.bytes));
	source_skip(src, in.bytes.len);
	in.run = profile_add_run(in.prof, source_name(src), &producer);
	TRY(pprof_each_record(
		in.bytes,
		1 << PPROF_STRING | 1 << PPROF_DURATION_NS | 1 << PPROF_PERIOD |
			1 << PPROF_DROP_FRAMES | 1 << PPROF_KEEP_FRAMES |
			1 << PPROF_DEFAULT_SAMPLE_TYPE,
		read_string_or_number, &in));
	if (!in.strings.len || in.strings.at[0])
		return error_new("the pprof profile lacks its table of names; "
				 "was the file cut short?");
	if (in.duration_ns > 0)
		fact_set(profile_facts(in.prof, in.run), FACT_WALL_NS,
			 (uint64_t)in.duration_ns);
	if (in.drop_frames) {
		TRY(pprof_string_id(&in, in.drop_frames,
				    &reading->drop_frames));
		TRY(pprof_string_id(&in, in.keep_frames,
				    &reading->keep_frames));
	}
	TRY(pprof_read_events(&in));
	vec_each (id, &in.strings) {
		const struct span text = profile_span(in.prof, *id);

		// perf's own clock, in a profile that was converted, sends no
		// signals.
		if (script_event_is_clock(text))
			in.prof->runs.at[in.run].traits &= ~(uint32_t)BY_SIGNAL;
		reading_drop_sampler(reading, text);
	}
	in.keeps_callers = in.prof->detail.stacks || reading->drop_frames;
	TRY(pprof_read_code(&in));
	in.samples = 0;
	return pprof_each_record(in.bytes, 1 << PPROF_SAMPLE, read_sample, &in);
}

const struct reader pprof_reader = { .recognises = pprof_recognises,
				     .read = read_pprof,
				     .producer = &producer };
