// Its tables are objects with an array for each column. Each thread has its own
// until version 56 shares the strings, and version 60 the rest.
#include "readers/firefox/firefox.h"

#include <ctype.h>
#include <math.h>

#include "base/file.h"
#include "base/limits.h"
#include "model/labels.h"
#include "readers/amounts.h"
#include "readers/json.h"
#include "readers/named.h"
#include "readers/ticks.h"

static const struct producer producer = { "firefox-profiler", 0 };

// How far the mean step between samples strays in a healthy profile.
#define PACE_ERROR 0.05

enum {
	// Before it, each thread had its own libraries.
	OLDEST_VERSION = 41
};

struct library {
	// The first is for addresses, if its binary could name them.
	uint32_t image, named;
	enum reason reason;
};

struct built_stack {
	uint32_t stack, depth;
};

struct firefox_input {
	struct profile *prof;
	uint32_t run;
	struct doc_value root, meta;
	bool is_linux, is_macos, has_waits;
	double interval_ns, cpu_unit_ns, start_ms, end_ms;
	VEC(struct library) libraries;
	// The thread being read, and what the rows of its tables became.
	struct doc_value thread, stack_table;
	u32_vec locations;
	VEC(struct built_stack) stacks;
	// By state; zero until it is needed.
	uint32_t contexts[STATE_COUNT];
	struct row_batch batch;
	struct tick_gaps gaps;
	// An index repeats a long name in a few bytes.
	uint64_t file_bytes, name_bytes;
};

static void input_clear(struct firefox_input *in)
{
	vec_clear(&in->libraries);
	vec_clear(&in->locations);
	vec_clear(&in->stacks);
	tick_gaps_clear(&in->gaps);
}

static struct doc_value table_named(const struct firefox_input *in,
				    const char *name)
{
	const struct doc_value own = doc_get(in->thread, name);

	return own.at ? own : doc_get(doc_get(in->root, "shared"), name);
}

static uint32_t index_at(struct doc_value column, uint32_t row)
{
	return doc_index(doc_at(column, row), UINT32_MAX);
}

// On Linux, `codeId` is the build id.
static str_id build_id_of(struct profile *prof, struct doc_value library)
{
	const struct span id = doc_text(doc_get(library, "codeId"));
	AUTO_FREE char *text = span_dup(id);

	for (char *c = text; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return text[strspn(text, "0123456789abcdef")]
		       ? 0
		       : profile_string(prof, text);
}

static void read_libraries(struct firefox_input *in, const struct source *src)
{
	struct profile *prof = in->prof;
	AUTO_FREE char *folder = path_folder(source_name(src));

	doc_each (entry, doc_get(in->root, "libs")) {
		struct span path = doc_text(doc_get(entry, "path"));
		struct library library = { 0 };

		if (!span_starts(path, "/"))
			path = doc_text(doc_get(entry, "name"));
		library.named = named_module(prof, path, &library.reason);

		const struct module image = {
			.kind = MODULE_IMAGE,
			.path = profile_intern(prof, path),
			.build_id = build_id_of(prof, entry),
			.beside = profile_string(prof, folder),
		};

		if (in->is_linux && library.reason == REASON_NO_SYMBOL &&
		    span_starts(path, "/"))
			library.image = profile_module(prof, &image);
		vec_push(&in->libraries, library);
	}
}

struct frame_columns {
	struct doc_value strings;
	// By frame.
	struct doc_value function, address, line, library;
	// By function. Later versions have a source in place of a file.
	struct doc_value name, file, source, resource;
	struct doc_value file_of_source, library_of_resource;
};

static struct library library_of(const struct firefox_input *in,
				 const struct frame_columns *t, uint32_t frame,
				 uint32_t function)
{
	const uint32_t index =
		t->library.at ? index_at(t->library, frame)
			      : index_at(t->library_of_resource,
					 index_at(t->resource, function));

	return index < in->libraries.len
		       ? in->libraries.at[index]
		       : (struct library){ .reason = REASON_NO_MAPPING };
}

// A function that has no name yet is called by its address.
static struct error *add_frame(struct firefox_input *in,
			       const struct frame_columns *t, uint32_t row)
{
	struct profile *prof = in->prof;
	const uint32_t function = index_at(t->function, row);
	const uint32_t addr = index_at(t->address, row);
	const uint32_t line = index_at(t->line, row);
	struct library library = library_of(in, t, row, function);
	const struct span file = doc_text(doc_at(
		t->strings, t->file_of_source.at
				    ? index_at(t->file_of_source,
					       index_at(t->source, function))
				    : index_at(t->file, function)));
	struct span name =
		doc_text(doc_at(t->strings, index_at(t->name, function)));
	uint64_t named_addr = 0;
	struct frame frame;

	in->name_bytes += name.len + file.len;
	TRY(limit_check_expansion(in->file_bytes, in->name_bytes,
				  LIMIT_EXPANSION));
	if (span_starts(name, "0x") && span_to_hex(name, &named_addr))
		name.len = 0;
	if (!library.named && named_addr >= KERNEL_START)
		library.named = named_module(prof, span_of(KERNEL_NAME),
					     &library.reason);
	if (!name.len && library.image && addr != UINT32_MAX) {
		vec_push(&in->locations,
			 profile_point(prof, library.image, addr));
		return NULL;
	}
	TRY(named_frame(prof, library.named, name, 0, library.reason, &frame));
	frame.file = profile_intern(prof, file);
	frame.line = frame.file && line != UINT32_MAX ? line : 0;
	vec_push(&in->locations,
		 profile_locate_frame(prof, library.named, &frame));
	return NULL;
}

static struct error *read_frames(struct firefox_input *in)
{
	const struct doc_value frames = table_named(in, "frameTable");
	const struct doc_value functions = table_named(in, "funcTable");
	const struct frame_columns columns = {
		.strings = table_named(in, "stringArray"),
		.function = doc_get(frames, "func"),
		.address = doc_get(frames, "address"),
		.line = doc_get(frames, "line"),
		.library = doc_get(frames, "lib"),
		.name = doc_get(functions, "name"),
		.file = doc_get(functions, "fileName"),
		.source = doc_get(functions, "source"),
		.resource = doc_get(functions, "resource"),
		.file_of_source =
			doc_get(table_named(in, "sources"), "filename"),
		.library_of_resource =
			doc_get(table_named(in, "resourceTable"), "lib"),
	};

	in->locations.len = 0;
	for (uint32_t row = 0; row < doc_len(columns.function); row++)
		TRY(add_frame(in, &columns, row));
	return NULL;
}

// A stack comes after its caller, which from version 66 is given by how far.
static struct error *read_stacks(struct firefox_input *in)
{
	const struct doc_value table = table_named(in, "stackTable");
	const struct doc_value frames = doc_get(table, "frame");
	const struct doc_value callers = doc_get(table, "prefix");
	const struct doc_value offsets = doc_get(table, "prefixOffset");

	if (table.at == in->stack_table.at)
		return NULL;
	in->stack_table = table;
	in->stacks.len = 0;
	TRY(read_frames(in));
	for (uint32_t row = 0; row < doc_len(frames); row++) {
		const uint32_t frame =
			doc_index(doc_at(frames, row), in->locations.len);
		const double offset = doc_number(doc_at(offsets, row), 0);
		const double caller =
			offset > 0 ? row - offset
				   : doc_number(doc_at(callers, row), -1);

		if (frame >= in->locations.len || caller >= row ||
		    !(callers.at || offsets.at))
			return error_new("stack %u has a frame or a caller "
					 "that is not defined before it",
					 row);

		const struct built_stack above =
			caller < 0 ? (struct built_stack){ 0 }
				   : in->stacks.at[(uint32_t)caller];

		if (above.depth == LIMIT_STACK_DEPTH)
			return limit_error(LIMIT_DEPTH);
		vec_push(&in->stacks,
			 { profile_stack(in->prof,
					 in->prof->detail.stacks ? above.stack
								 : 0,
					 in->locations.at[frame]),
			   above.depth + 1 });
	}
	return NULL;
}

// "NAME:ID". An id is a number or a text, as "7.1" is for the second use of 7.
static str_id label_of(const struct firefox_input *in, const char *name_key,
		       const char *id_key)
{
	const struct doc_value id = doc_get(in->thread, id_key);
	struct span digits = doc_text(id);
	uint64_t number = doc_index(id, UINT32_MAX);

	span_to_u64(span_cut(&digits, '.'), &number);
	return profile_thread(in->prof, doc_text(doc_get(in->thread, name_key)),
			      (int64_t)(number & UINT32_MAX));
}

struct sample_columns {
	struct doc_value stacks, weights, cpu, times, steps;
};

static struct sample_columns columns_of(struct doc_value thread)
{
	const struct doc_value samples = doc_get(thread, "samples");

	return (struct sample_columns){ doc_get(samples, "stack"),
					doc_get(samples, "weight"),
					doc_get(samples, "threadCPUDelta"),
					doc_get(samples, "time"),
					doc_get(samples, "timeDeltas") };
}

static double time_of(const struct sample_columns *columns, uint32_t row,
		      double before_ms)
{
	return doc_number(doc_at(columns->times, row),
			  before_ms +
				  doc_number(doc_at(columns->steps, row), 0));
}

// On Linux, samply mostly samples only what runs. Elsewhere, and in Firefox,
// waiting threads are sampled too. samply joins a wait's samples into one.
static void survey_thread(struct firefox_input *in, struct doc_value thread)
{
	const struct sample_columns columns = columns_of(thread);
	double time_ms = 0;

	for (uint32_t row = 0; row < doc_len(columns.stacks); row++) {
		time_ms = time_of(&columns, row, time_ms);
		in->start_ms = MIN(in->start_ms, time_ms);
		in->end_ms = MAX(in->end_ms, time_ms);
		in->has_waits |=
			doc_number(doc_at(columns.weights, row), 1) > 1 &&
			doc_number(doc_at(columns.cpu, row), 1) == 0;
	}
}

// The stated interval, unless the thread's times refute it. No samples stand
// for more time than passed, yet perf's come faster at first. And on macOS,
// which samples every thread throughout, the sampler falls behind on a busy
// machine.
static uint64_t period_of(const struct firefox_input *in,
			  const struct sample_columns *columns)
{
	const double first_ms = time_of(columns, 0, 0);
	double last_ms = first_ms, samples = 0;

	for (uint32_t row = 1; row < doc_len(columns->stacks); row++) {
		last_ms = time_of(columns, row, last_ms);
		samples += doc_number(doc_at(columns->weights, row), 1);
	}

	const double step_ns =
		(last_ms - first_ms) * NS_PER_MS / MAX(samples, 1);
	const double error = step_ns / in->interval_ns - 1;
	const bool is_refuted =
		step_ns >= 1 &&
		(in->is_macos ? fabs(error) : -error) > PACE_ERROR;

	return round_to_u64(is_refuted ? step_ns : in->interval_ns);
}

// A thread that was on a CPU for less than half of the time was waiting.
static enum state state_of(const struct firefox_input *in, struct doc_value cpu,
			   uint64_t weight_ns)
{
	const double cpu_ns = doc_number(cpu, 0) * in->cpu_unit_ns;

	if (!in->has_waits || doc_kind(cpu) != DOC_NUMBER)
		return STATE_NONE;
	return cpu_ns < (double)weight_ns / 2 ? STATE_BLOCKED : STATE_RUNNING;
}

static void add_samples(struct firefox_input *in, struct context context,
			struct row row, struct doc_value cpu)
{
	struct profile *prof = in->prof;

	row.cost.weight = multiply_saturating(row.cost.samples, context.period);
	context.state = state_of(in, cpu, row.cost.weight);
	if (!in->contexts[context.state]) {
		context.event = profile_event(
			prof, span_of(in->has_waits ? EVENT_WALL : EVENT_CPU),
			span_of(UNIT_NS));
		in->contexts[context.state] = profile_context(prof, &context);
	}
	row.context = in->contexts[context.state];
	profile_add_soon(prof, &in->batch, &row);
	fact_add(profile_facts(prof, in->run), FACT_SAMPLES, row.cost.samples);
}

static struct error *read_samples(struct firefox_input *in)
{
	struct profile *prof = in->prof;
	const struct sample_columns columns = columns_of(in->thread);
	const struct span type =
		doc_text(doc_get(doc_get(in->thread, "samples"), "weightType"));
	struct amounts amounts =
		amounts_of(prof, in->run,
			   span_is(type, "tracing-ms") ? span_of("ms") : type);
	const struct context context = {
		.period = period_of(in, &columns),
		.run = profile_kept_run(prof, in->run),
		.thread = label_of(in, "name", "tid"),
		.labels = label_set_with(prof, 0, LABEL_PROCESS,
					 label_of(in, "processName", "pid")),
		// Bare addresses of another system show no root.
		.unwind = in->is_linux || doc_number(doc_get(in->meta,
							     "symbolicated"),
						     0) > 0
				  ? UNWIND_UNJUDGED
				  : UNWIND_NONE,
	};
	struct last_tick last = { 0 };
	double time_ms = 0;

	memset(in->contexts, 0, sizeof(in->contexts));
	for (uint32_t i = 0; i < doc_len(columns.stacks); i++) {
		const struct doc_value stack = doc_at(columns.stacks, i);
		const uint32_t index = doc_index(stack, in->stacks.len);
		const double weight = doc_number(doc_at(columns.weights, i), 1);

		if (weight < 0)
			return error_new(
				"its weights are partly negative, so "
				"this is the difference of two profiles");
		if (index >= in->stacks.len && doc_kind(stack) != DOC_MISSING)
			return error_new("sample %u has no defined stack", i);
		time_ms = time_of(&columns, i, time_ms);

		const struct row row = {
			round_to_u64((time_ms - in->start_ms) * NS_PER_MS),
			index >= in->stacks.len ? profile_no_stack(prof)
						: in->stacks.at[index].stack,
			.cost.samples = round_to_u64(weight)
		};

		if (amounts.event)
			amounts_add(&amounts, row.stack, context.thread, weight,
				    0);
		else if (row.cost.samples)
			add_samples(in, context, row, doc_at(columns.cpu, i));
		tick_gaps_add(
			&in->gaps, &last, row.time_ns, false,
			weight == 1 && context.period ==
						round_to_u64(in->interval_ns)
				? context.period
				: 0);
	}
	return NULL;
}

static struct error *read_meta(struct firefox_input *in)
{
	const struct span system = doc_text(doc_get(in->meta, "oscpu"));
	const double version =
		doc_number(doc_get(in->meta, "preprocessedProfileVersion"), 0);

	if (version < OLDEST_VERSION)
		return error_add_line(
			error_new("it is in version %g of the Firefox "
				  "Profiler's format, and profkit reads %d and "
				  "later",
				  version, OLDEST_VERSION),
			"Open it in the Firefox Profiler, and download it "
			"from there.");
	in->interval_ns =
		doc_number(doc_get(in->meta, "interval"), 0) * NS_PER_MS;
	if (in->interval_ns < 1 || !doc_get(in->root, "threads").at)
		return error_new("it looks like a Firefox Profiler's file, but "
				 "lacks its interval or its threads");
	in->cpu_unit_ns =
		span_is(doc_text(doc_get(doc_get(in->meta, "sampleUnits"),
					 "threadCPUDelta")),
			"ns")
			? 1
			: 1e3;
	in->is_macos = span_has(system, "macOS") || span_has(system, "Mac OS");
	in->is_linux = !in->is_macos && !span_has(system, "Windows");
	in->has_waits = !in->is_linux || doc_get(in->meta, "appBuildID").at;
	in->prof->runs.at[in->run].about =
		profile_intern(in->prof, span_first(system, 80));
	return NULL;
}

static struct error *read_firefox(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	AUTO(doc_free) struct doc *doc = NULL;

	TRY(doc_read(src, &doc));

	const struct doc_value threads = doc_get(doc_root(doc), "threads");
	SCOPED(input_clear)
	struct firefox_input in = { prof,
				    profile_add_run(prof, source_name(src),
						    &producer),
				    doc_root(doc),
				    doc_get(doc_root(doc), "meta"),
				    .start_ms = INFINITY,
				    .file_bytes = source_offset(src) };
	struct facts *facts = profile_facts(prof, in.run);

	TRY(read_meta(&in));
	read_libraries(&in, src);
	doc_each (thread, threads)
		survey_thread(&in, thread);
	doc_each (thread, threads) {
		in.thread = thread;
		if (!doc_len(columns_of(thread).stacks))
			continue;
		TRY(error_prefix(read_stacks(&in) ?: read_samples(&in),
				 "the thread '%.*s'",
				 SPAN_ARG(doc_text(doc_get(thread, "name")))));
		fact_add(facts, FACT_THREADS, 1);
	}
	profile_flush(prof, &in.batch);
	if (in.end_ms > in.start_ms)
		fact_set(facts, FACT_WALL_NS,
			 round_to_u64((in.end_ms - in.start_ms) * NS_PER_MS +
				      in.interval_ns));
	if (!in.is_linux)
		fact_set(facts, FACT_NOT_LINUX, 1);
	tick_gaps_report(&in.gaps, facts);
	return NULL;
}

static bool is_firefox(struct span head)
{
	return doc_head_has(head, "\"preprocessedProfileVersion\"");
}

const struct reader firefox_reader = { .is_text = true,
				       .recognises = is_firefox,
				       .read = read_firefox,
				       .producer = &producer };
