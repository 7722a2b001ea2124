#include "model/profile.h"

#include <inttypes.h>

#include "base/limits.h"
#include "model/spans.h"

// Keys are compared as bytes, so they must have no padding.
_Static_assert(offsetof(struct module, late_build_id) == 36, "padding");
_Static_assert(offsetof(struct location, frame) == 28, "padding");
_Static_assert(sizeof(struct context) == 56, "padding");

const char *const module_kind_names[MODULE_KIND_COUNT] = {
	[MODULE_NAMED] = "named",
	[MODULE_FILE] = "file",
	[MODULE_GMON] = "gmon",
	[MODULE_GMON_SHARED] = "gmon-shared",
	[MODULE_KERNEL] = "kernel",
	[MODULE_KERNEL_MODULE] = "kernel-module",
	[MODULE_VDSO] = "vdso",
	[MODULE_JIT] = "jit",
	[MODULE_UNMAPPED] = "unmapped",
	[MODULE_IMAGE] = "image",
};

const char *const frame_kind_names[FRAME_KIND_COUNT] = {
	[FRAME_NATIVE] = "native",
	[FRAME_KERNEL] = "kernel",
	[FRAME_GENERATED] = "generated",
	[FRAME_INTERPRETED] = "interpreted",
	[FRAME_PUT_BACK] = "put-back",
	[FRAME_KEY] = "marker:key",
	[FRAME_BLOCKED] = "marker:blocked",
	[FRAME_RUNNABLE] = "marker:runnable",
	[FRAME_HIDDEN] = "marker:hidden",
	[FRAME_NOT_MINE] = "marker:not-mine",
};

const char *const reason_names[REASON_COUNT] = {
	[REASON_NO_MAPPING] = "no-mapping",
	[REASON_JIT_CODE] = "jit-code",
	[REASON_BINARY_MISSING] = "binary-missing",
	[REASON_BINARY_MISMATCH] = "binary-mismatch",
	[REASON_NO_SYMBOL] = "no-symbol",
	[REASON_KERNEL_HIDDEN] = "kernel-hidden",
	[REASON_NO_STACK] = "no-stack",
};

const char *const state_names[STATE_COUNT] = {
	[STATE_RUNNING] = "running",
	[STATE_RUNNABLE] = "runnable",
	[STATE_BLOCKED] = "blocked",
};

const char *const unwind_names[UNWIND_COUNT] = {
	[UNWIND_UNJUDGED] = "unjudged",
	[UNWIND_WHOLE] = "whole",
	[UNWIND_GUESSED] = "guessed",
	[UNWIND_MAYBE_TAIL_CALLS] = "guessed:maybe-tail-calls",
	[UNWIND_NO_CODE] = "guessed:no-binary",
	[UNWIND_TAIL_CALLS] = "guessed:tail-calls",
	[UNWIND_SKIPPED_CALLER] = "guessed:skipped-caller",
	[UNWIND_CUT] = "cut",
	[UNWIND_CUT_DEPTH_LIMIT] = "cut:depth-limit",
	[UNWIND_CUT_NO_ROOT] = "cut:no-root",
	[UNWIND_CUT_STACK_COPY] = "cut:stack-copy",
	[UNWIND_CUT_NO_BINARY] = "cut:no-binary",
	[UNWIND_CUT_NO_CFI] = "cut:no-cfi",
	[UNWIND_CUT_REGISTER] = "cut:register",
	[UNWIND_CUT_BAD_FRAME] = "cut:bad-frame",
};

struct profile *profile_new(struct detail detail)
{
	struct profile *prof = xcalloc(1, sizeof(*prof));

	prof->detail = detail;
	profile_module(prof, &(struct module){ 0 });
	profile_function(prof, &(struct function){ 0 });
	profile_frame(prof, &(struct frame){ 0 });
	profile_location(prof, &(struct location){ 0 });
	profile_stack(prof, 0, 0);
	profile_event(prof, span_of(""), span_of(""));
	table_intern(&prof->label_sets, &(struct label_set){ 0 });
	profile_context(prof, &(struct context){ 0 });
	vec_extend(&prof->runs, 1);
	return prof;
}

#define CLEAR(table) table_clear(&prof->table)

void profile_free(struct profile *prof)
{
	if (!prof)
		return;
	strings_clear(&prof->strings);
	PROFILE_TABLES(CLEAR);
	table_clear(&prof->rows);
	vec_clear(&prof->runs);
	vec_clear(&prof->run_name_uses);
	free(prof);
}

str_id profile_printf(struct profile *prof, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGS(format);

	return profile_string(prof, text);
}

uint32_t profile_module(struct profile *prof, const struct module *module)
{
	const uint64_t recorded_ns = module->recorded_ns;
	const uint32_t index =
		table_intern_before(&prof->modules, module, late_build_id);

	module_note_recorded(&prof->modules.at[index], recorded_ns);
	return index;
}

uint32_t profile_function(struct profile *prof, const struct function *function)
{
	return table_intern_before(&prof->functions, function, jumps);
}

uint32_t profile_frame(struct profile *prof, const struct frame *frame)
{
	return table_intern(&prof->frames, frame);
}

uint32_t profile_frame_as(struct profile *prof, uint32_t frame,
			  enum frame_kind kind)
{
	AUTO_VEC u32_vec native = { 0 };

	if (kind == FRAME_NATIVE)
		return frame;
	for (; frame && prof->frames.at[frame].kind == FRAME_NATIVE;
	     frame = prof->frames.at[frame].outer)
		vec_push(&native, frame);
	while (native.len) {
		struct frame changed = prof->frames.at[native.at[--native.len]];

		changed.kind = kind;
		changed.outer = frame;
		frame = profile_frame(prof, &changed);
	}
	return frame;
}

uint32_t profile_location(struct profile *prof, const struct location *location)
{
	struct location fresh = *location;

	fresh.frame = fresh.given = profile_frame_as(
		prof, fresh.given,
		module_frame_kind(&prof->modules.at[fresh.module]));
	return table_intern_before(&prof->locations, &fresh, frame);
}

static bool passes_stack_limit(struct profile *prof)
{
	struct stack_limit *limit = &prof->stack_limit;

	limit->is_passed |=
		limit->input_bytes &&
		prof->stacks.len - limit->stacks_before >
			LIMIT_FREE_FRAMES +
				LIMIT_FRAMES_PER_BYTE * *limit->input_bytes;
	return limit->is_passed;
}

uint32_t profile_stack(struct profile *prof, uint32_t caller, uint32_t location)
{
	const struct stack stack = { caller, location };
	const size_t next = (size_t)caller + 1;

	// A stack's frames were added in a row, so most are found without the
	// table's index, which is slow once it outgrows the CPU's caches.
	if (next < prof->stacks.len &&
	    !memcmp(&prof->stacks.at[next], &stack, sizeof(stack)))
		return (uint32_t)next;
	if (prof->stacks.len > LIMIT_FREE_FRAMES && passes_stack_limit(prof))
		return caller ?: 1;
	return table_intern(&prof->stacks, &stack);
}

uint32_t profile_event(struct profile *prof, struct span name, struct span unit)
{
	const struct event event = { .name = profile_intern(prof, name),
				     .unit = profile_intern(prof, unit),
				     .measure = usual_measure(name, unit) };

	return table_intern_before(&prof->events, &event, filtered);
}

uint32_t profile_context(struct profile *prof, const struct context *context)
{
	return table_intern(&prof->contexts, context);
}

uint32_t profile_point(struct profile *prof, uint32_t module, uint64_t addr)
{
	return profile_location(prof,
				&(struct location){ .addr = addr,
						    .module = module,
						    .kind = LOCATION_POINT });
}

uint32_t profile_named(struct profile *prof, uint32_t module, uint32_t frame)
{
	return profile_location(
		prof, &(struct location){ .module = module, .given = frame });
}

uint32_t profile_locate_frame(struct profile *prof, uint32_t module,
			      const struct frame *frame)
{
	return profile_named(prof, module, profile_frame(prof, frame));
}

uint32_t profile_locate_function(struct profile *prof, uint32_t module,
				 const struct function *function,
				 enum frame_kind kind)
{
	const struct frame frame = { profile_function(prof, function),
				     .kind = kind };

	return profile_locate_frame(prof, module, &frame);
}

uint32_t profile_named_at(struct profile *prof, uint32_t module, uint32_t frame,
			  uint64_t addr)
{
	const bool is_of_use = prof->detail.stacks &&
			       prof->modules.at[module].kind == MODULE_NAMED;

	return profile_location(prof,
				&(struct location){ is_of_use ? addr : 0,
						    module, .given = frame });
}

uint32_t profile_unknown_frame(struct profile *prof, uint32_t module,
			       enum reason reason)
{
	const struct function unknown = {
		.name = profile_string(prof, UNKNOWN_NAME),
		.module = profile_module_name(prof, module)
	};

	return profile_frame(
		prof,
		&(struct frame){
			.function = profile_function(prof, &unknown),
			.kind = module_frame_kind(&prof->modules.at[module]),
			.reason = reason });
}

uint32_t profile_no_stack(struct profile *prof)
{
	const uint32_t frame = profile_unknown_frame(prof, 0, REASON_NO_STACK);

	return profile_stack(prof, 0, profile_named(prof, 0, frame));
}

uint32_t profile_unmapped(struct profile *prof)
{
	return profile_module(prof,
			      &(struct module){ .kind = MODULE_UNMAPPED });
}

str_id profile_module_name(struct profile *prof, uint32_t module)
{
	const struct module *m = &prof->modules.at[module];

	switch (m->kind) {
	case MODULE_KERNEL:
		return profile_string(prof, KERNEL_NAME);
	case MODULE_VDSO:
		return profile_string(prof, "[vdso]");
	case MODULE_JIT:
		return profile_string(prof, JIT_NAME);
	case MODULE_UNMAPPED:
		return m->path;
	default:
		// A gmon.out names no file, so its module is called after the
		// binary that was found for it.
		if (!m->path && binary_was_used(m->status))
			return profile_string(
				prof, path_base(profile_text(prof, m->binary)));
		return profile_string(prof,
				      path_base(profile_text(prof, m->path)));
	}
}

str_id profile_thread(struct profile *prof, struct span name, int64_t tid)
{
	return profile_printf(prof, "%.*s:%" PRId64, SPAN_ARG(name), tid);
}

struct span profile_thread_name(const struct profile *prof, str_id thread)
{
	const struct span label = profile_span(prof, thread);

	return span_first(label, span_find_last(label, ':'));
}

// "name#2" gives "name", so that merging in stages numbers runs as merging at
// once does.
static struct span without_run_number(struct span name)
{
	const size_t mark = span_find_last(name, '#');
	uint64_t number = 0;

	if (mark != SPAN_NOT_FOUND && mark &&
	    span_to_u64(span_after(name, mark + 1), &number))
		return span_first(name, mark);
	return name;
}

// Returns whether this is the name's first use.
static bool count_run_name(struct profile *prof, str_id name)
{
	vec_extend(&prof->run_name_uses, (size_t)name + 1);
	return prof->run_name_uses.at[name]++ == 0;
}

uint32_t profile_add_run(struct profile *prof, const char *name,
			 const struct producer *producer)
{
	const str_id stem =
		profile_intern(prof, without_run_number(span_of(name)));
	str_id unique = profile_string(prof, name);

	while (!count_run_name(prof, unique)) {
		if (unique != stem)
			count_run_name(prof, stem);

		unique = profile_printf(prof, "%s#%" PRIu32,
					profile_text(prof, stem),
					prof->run_name_uses.at[stem]);
	}
	vec_push(&prof->runs,
		 (struct run){ .name = unique,
			       .format = profile_string(prof, producer->format),
			       .traits = producer->traits });
	return (uint32_t)prof->runs.len - 1;
}

uint32_t profile_add(struct profile *prof, const struct row *row)
{
	const struct row key = { .time_ns =
					 profile_round_time(prof, row->time_ns),
				 .stack = row->stack,
				 .context = row->context };
	const uint32_t index = table_intern_before(&prof->rows, &key, cost);

	profile_add_to(prof, index, &row->cost);
	return index;
}

void profile_flush(struct profile *prof, struct row_batch *batch)
{
	const size_t len = batch->len;
	uint32_t indexes[TABLE_BATCH];
	struct cost costs[TABLE_BATCH];

	if (!len)
		return;
	for (size_t i = 0; i < len; i++) {
		costs[i] = batch->rows[i].cost;
		batch->rows[i].cost = (struct cost){ 0 };
	}
	table_intern_many_before(&prof->rows, batch->rows, len, cost, indexes);
	for (size_t i = 0; i < len; i++)
		profile_add_to(prof, indexes[i], &costs[i]);
	batch->len = 0;
}

void profile_add_soon(struct profile *prof, struct row_batch *batch,
		      const struct row *row)
{
	struct row *next = &batch->rows[batch->len];

	*next = *row;
	next->time_ns = profile_round_time(prof, row->time_ns);
	if (batch->are_distinct && prof->detail.stacks &&
	    next->time_ns != TIME_UNKNOWN)
		profile_append(prof, next);
	else if (++batch->len == TABLE_BATCH)
		profile_flush(prof, batch);
}

row_table profile_take_rows(struct profile *prof)
{
	const row_table rows = prof->rows;

	prof->rows = (row_table){ 0 };
	prof->total = (struct cost){ 0 };
	return rows;
}

struct error *profile_check(const struct profile *prof)
{
	const struct cost *total = &prof->total;

	if ((total->samples | total->weight | total->calls) > INT64_MAX)
		return limit_error(LIMIT_TOTAL);
	return prof->stack_limit.is_passed ? limit_error(LIMIT_FRAMES) : NULL;
}

const struct source_file *profile_source(const struct profile *prof,
					 str_id path)
{
	const struct source_file key = { .path = path };

	return table_get_before(&prof->sources, &key, status);
}

uint64_t profile_sum_fact(const struct profile *prof, enum fact fact)
{
	uint64_t sum = 0;

	vec_each (run, &prof->runs)
		sum = add_saturating(sum, fact_get(&run->facts, fact));
	return sum;
}

bool profile_declares(const struct profile *prof, uint32_t traits)
{
	vec_each (run, &prof->runs)
		if (run->traits & traits)
			return true;
	return false;
}

bool event_is_clock(const struct profile *prof, uint32_t event)
{
	return !strcmp(event_unit(prof, event), UNIT_NS);
}

bool event_is_wall(const struct profile *prof, uint32_t event)
{
	return !strcmp(event_name(prof, event), EVENT_WALL);
}
