// pprof's gzipped protocol buffer.
//
// Messages that follow one another are read as one, with their lists joined. So
// each entry is packed and compressed as it is made, and the strings come last.
#include <unistd.h>
#include <zlib.h>

#include "analysis/captions.h"
#include "base/escape.h"
#include "model/labels.h"
#include "readers/pprof/profile.pb-c.h"
#include "writers/export/export.h"

// pprof wants modules apart in one address space; each gets this many bits.
#define MAPPING_BITS 40

// The members are string indexes.
struct pprof_function {
	uint32_t name, symbol, file;
};

struct pprof_writer {
	const struct export_job *job;
	const struct profile *prof;
	gzFile gzip;
	struct captions captions;
	// An id here is an index into the file's string table.
	struct strings strings;
	TABLE(struct pprof_function) functions;
	bool *location_is_used, *module_is_used;
	// Whether samples get their calls, and a count, before their weight.
	bool calls, counts;
	struct buffer scratch;
};

static void writer_clear(struct pprof_writer *w)
{
	captions_clear(&w->captions);
	strings_clear(&w->strings);
	table_clear(&w->functions);
	free(w->location_is_used);
	free(w->module_is_used);
	buffer_clear(&w->scratch);
}

// A failure to write is remembered by zlib until the file is closed.
static void put_part(struct pprof_writer *w, const Pprof__Profile *part)
{
	w->scratch.len = 0;

	char *room =
		buffer_room(&w->scratch, pprof__profile__get_packed_size(part));

	gzfwrite(room, 1, pprof__profile__pack(part, (uint8_t *)room), w->gzip);
}

// Writes one entry of one of the profile's lists.
#define PUT_ENTRY(w, list, entry)                            \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		__typeof__(entry) entry_ = (entry);          \
		part_.n_##list = 1;                          \
		part_.list = &entry_;                        \
		put_part((w), &part_);                       \
	} while (0)

static uint32_t string_of(struct pprof_writer *w, const char *text)
{
	w->scratch.len = 0;
	escape_to_utf8(&w->scratch, text);
	return strings_intern(&w->strings, buffer_span(&w->scratch));
}

static uint32_t string_of_id(struct pprof_writer *w, str_id id)
{
	return string_of(w, profile_text(w->prof, id));
}

static Pprof__ValueType value_type(struct pprof_writer *w, const char *type,
				   const char *unit)
{
	Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;

	value.type = string_of(w, type);
	value.unit =
		string_of(w, strcmp(unit, UNIT_NS) != 0 ? unit : "nanoseconds");
	return value;
}

// The run's wall time; zero unless there is one run and it is known.
static uint64_t duration_ns(const struct export_job *job)
{
	if (job->wall_ns || job->prof->runs.len != 2)
		return job->wall_ns;
	return fact_get(&job->prof->runs.at[1].facts, FACT_WALL_NS);
}

static void put_header(struct pprof_writer *w)
{
	const struct export_job *job = w->job;
	Pprof__ValueType count = value_type(w, EVENT_SAMPLES, UNIT_COUNT);
	Pprof__ValueType weight =
		value_type(w, export_event_name(job), export_unit(job));
	Pprof__ValueType calls = PPROF__VALUE_TYPE__INIT;
	Pprof__ValueType *types[3];
	Pprof__Profile header = PPROF__PROFILE__INIT;

	w->counts = !job->uncounted && count.type != weight.type;
	// Among samples without stacks, arcs would pass for whole stacks.
	w->calls = job->has_arcs && job->has_stacks;
	if (w->calls) {
		calls = value_type(w, "calls", UNIT_COUNT);
		types[header.n_sample_type++] = &calls;
	}
	if (w->counts)
		types[header.n_sample_type++] = &count;
	types[header.n_sample_type++] = &weight;
	header.sample_type = types;
	header.period_type = &weight;
	header.period = (int64_t)job->period;
	header.duration_nanos = (int64_t)MIN(duration_ns(job), INT64_MAX);
	put_part(w, &header);
}

typedef VEC(Pprof__Label) pprof_label_vec;

static void add_label(struct pprof_writer *w, pprof_label_vec *labels,
		      const char *key, const char *value)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	if (!value || !*value)
		return;
	label.key = string_of(w, key);
	label.str = string_of(w, value);
	vec_push(labels, label);
}

static void put_sample(struct pprof_writer *w, const struct row *row,
		       u64_vec *ids)
{
	const struct profile *prof = w->prof;
	const struct context *context = row_context(prof, row);
	AUTO_VEC pprof_label_vec labels = { 0 };
	AUTO_VEC VEC(Pprof__Label *) listed = { 0 };
	int64_t values[3];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	add_label(w, &labels, "thread", profile_text(prof, context->thread));
	add_label(w, &labels, "state", state_names[context->state]);
	label_each (label, prof, context->labels)
		add_label(w, &labels, profile_text(prof, label->key),
			  profile_text(prof, label->value));
	vec_each (label, &labels)
		vec_push(&listed, label);
	ids->len = 0;
	for (uint32_t i = row->stack; i; i = prof->stacks.at[i].caller) {
		const uint32_t location = prof->stacks.at[i].location;

		w->location_is_used[location] = true;
		vec_push(ids, location);
	}
	sample.n_label = listed.len;
	sample.label = listed.at;
	sample.n_location_id = ids->len;
	sample.location_id = ids->at;
	if (w->calls)
		values[sample.n_value++] = (int64_t)row->cost.calls;
	if (w->counts)
		values[sample.n_value++] = (int64_t)row->cost.samples;
	values[sample.n_value++] = (int64_t)row->cost.weight;
	sample.value = values;
	PUT_ENTRY(w, sample, &sample);
}

static uint32_t function_id(struct pprof_writer *w, uint32_t index)
{
	const struct frame *frame = &w->prof->frames.at[index];
	const struct pprof_function key = {
		string_of(w,
			  caption_text_of_frame(&w->captions, w->prof, index)),
		string_of_id(w, frame->symbol), string_of_id(w, frame->file)
	};

	return table_intern(&w->functions, &key) + 1;
}

// Only a file offset means anything to a reader that finds the binary.
static uint64_t address_of(const struct profile *prof,
			   const struct location *location)
{
	if (prof->modules.at[location->module].kind != MODULE_FILE ||
	    location->kind != LOCATION_POINT || location->addr >> MAPPING_BITS)
		return 0;
	return ((uint64_t)location->module << MAPPING_BITS) + location->addr;
}

static void put_location(struct pprof_writer *w, uint32_t index)
{
	const struct profile *prof = w->prof;
	const struct location *location = &prof->locations.at[index];
	AUTO_VEC VEC(Pprof__Line) lines = { 0 };
	AUTO_VEC VEC(Pprof__Line *) listed = { 0 };
	Pprof__Location entry = PPROF__LOCATION__INIT;

	for (uint32_t i = location->frame; i; i = prof->frames.at[i].outer) {
		Pprof__Line line = PPROF__LINE__INIT;

		line.function_id = function_id(w, i);
		line.line = prof->frames.at[i].line;
		vec_push(&lines, line);
	}
	vec_each (line, &lines)
		vec_push(&listed, line);
	entry.id = index;
	if (prof->modules.at[location->module].kind != MODULE_UNMAPPED)
		entry.mapping_id = location->module;
	entry.address = address_of(prof, location);
	entry.n_line = listed.len;
	entry.line = listed.at;
	entry.is_folded = location->kind == LOCATION_SHARED;
	w->module_is_used[entry.mapping_id] = true;
	PUT_ENTRY(w, location, &entry);
}

static const char *module_path(const struct profile *prof,
			       const struct module *module)
{
	if (module->kind == MODULE_KERNEL)
		return "[kernel.kallsyms]";
	if (module->kind == MODULE_VDSO)
		return "[vdso]";
	return profile_text(prof,
			    !module->path && binary_was_used(module->status)
				    ? module->binary
				    : module->path);
}

static void put_mapping(struct pprof_writer *w, uint32_t index)
{
	const struct module *module = &w->prof->modules.at[index];
	Pprof__Mapping entry = PPROF__MAPPING__INIT;

	entry.id = index;
	entry.memory_start = (uint64_t)index << MAPPING_BITS;
	// pprof joins mappings that touch, so the last byte is left out.
	entry.memory_limit =
		entry.memory_start + (UINT64_C(1) << MAPPING_BITS) - 1;
	entry.filename = string_of(w, module_path(w->prof, module));
	entry.build_id = string_of_id(w, module_build_id(module));
	// Or pprof goes looking for the binary, to name the code by itself.
	entry.has_functions = entry.has_filenames = entry.has_line_numbers =
		true;
	entry.has_inline_frames = w->prof->detail.inlines;
	PUT_ENTRY(w, mapping, &entry);
}

// pprof takes the first mapping for the main program.
static void put_mappings(struct pprof_writer *w)
{
	const struct profile *prof = w->prof;

	for (int first = 1; first >= 0; first--)
		for (uint32_t i = 1; i < prof->modules.len; i++) {
			const struct module *module = &prof->modules.at[i];
			const char *name = path_base(module_path(prof, module));
			const bool is_program = !module_is_kernel(module) &&
						*name != '[' &&
						!strstr(name, ".so");

			if (w->module_is_used[i] && is_program == first)
				put_mapping(w, i);
		}
}

static void put_functions_and_strings(struct pprof_writer *w)
{
	for (size_t i = 0; i < w->functions.len; i++) {
		Pprof__Function entry = PPROF__FUNCTION__INIT;

		entry.id = i + 1;
		entry.name = w->functions.at[i].name;
		// Left empty where it is the name, or pprof shortens the name.
		entry.system_name = w->functions.at[i].symbol;
		entry.filename = w->functions.at[i].file;
		PUT_ENTRY(w, function, &entry);
	}
	for (str_id i = 0; i < strings_count(&w->strings); i++) {
		const struct span text = strings_get(&w->strings, i);
		const ProtobufCBinaryData bytes = { text.len,
						    (uint8_t *)text.at };

		PUT_ENTRY(w, string_table, (ProtobufCBinaryData)bytes);
	}
}

static struct error *write_pprof(const struct export_job *job)
{
	const struct profile *prof = job->prof;
	SCOPED(writer_clear)
	struct pprof_writer w = {
		job,
		prof,
		gzdopen(dup(fileno(job->out)), "wb"),
		captions_sorted(prof, NAMING_IN_MODULE),
		.location_is_used = xcalloc(prof->locations.len, sizeof(bool)),
		.module_is_used = xcalloc(prof->modules.len, sizeof(bool)),
	};
	AUTO_VEC u64_vec ids = { 0 };

	if (!w.gzip)
		return error_errno("cannot write the pprof profile");
	put_header(&w);
	vec_each (row, &prof->rows)
		if (row_weighs_in(prof, row, job->event) ||
		    (w.calls && row->cost.calls &&
		     row_context(prof, row)->event == job->event))
			put_sample(&w, row, &ids);
	for (uint32_t i = 1; i < prof->locations.len; i++)
		if (w.location_is_used[i])
			put_location(&w, i);
	put_mappings(&w);
	put_functions_and_strings(&w);
	if (gzclose(w.gzip) != Z_OK)
		return error_errno("cannot write the pprof profile");
	return NULL;
}

const struct export_format pprof_format = {
	.name = "pprof",
	.holds = HOLDS_PATHS | HOLDS_THREADS | HOLDS_WAITS | HOLDS_COMMANDS |
		 HOLDS_LABELS,
	.query.by.keys = KEY_BIT(KEY_LINE) | KEY_BIT(KEY_THREAD),
	.is_binary = true,
	.write = write_pprof,
};
