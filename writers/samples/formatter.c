#include "writers/samples/formatter.h"

#include <inttypes.h>
#include <math.h>

#include "model/labels.h"

// Stands for SAME_AS_FILE among a frame's parts.
#define OBJECT_IS_FILE UINT32_MAX

void formatter_clear(struct row_formatter *f)
{
	buffer_clear(&f->stack.names);
	buffer_clear(&f->stack.addresses);
	buffer_clear(&f->stack.frames);
	strings_clear(&f->texts);
	vec_clear(&f->names);
	vec_clear(&f->parts);
	vec_clear(&f->modules);
	vec_clear(&f->context_fields);
	vec_clear(&f->inlined);
}

typedef void entry_writer(struct row_formatter *f, struct buffer *out,
			  size_t index);

static void remember(struct row_formatter *f, u32_vec *known, size_t index,
		     entry_writer *put)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	put(f, &text, index);
	vec_extend(known, index + 1);
	known->at[index] = strings_intern(&f->texts, buffer_span(&text));
}

// What `put` writes for that index, which `known` remembers.
static inline struct span remembered(struct row_formatter *f, u32_vec *known,
				     size_t index, entry_writer *put)
{
	if (index >= known->len || !known->at[index])
		remember(f, known, index, put);
	return strings_get(&f->texts, known->at[index]);
}

static void put_name(struct row_formatter *f, struct buffer *out, size_t name)
{
	syntax_escape(out, profile_text(f->prof, (str_id)name), "");
}

struct span formatted_name(struct row_formatter *f, str_id name)
{
	return remembered(f, &f->names, name, put_name);
}

// A name in a list of commas.
static void put_part(struct row_formatter *f, struct buffer *out, size_t name)
{
	syntax_escape(out, profile_text(f->prof, (str_id)name), ",");
}

// All but the system call, which has a field of its own.
static void put_labels(struct row_formatter *f, struct buffer *out,
		       uint32_t set)
{
	label_each (label, f->prof, set) {
		const char *key = profile_text(f->prof, label->key);

		if (!strcmp(key, LABEL_SYSCALL))
			continue;
		buffer_repeat(out, ',', out->len > 0);
		syntax_escape(out, key, ",=");
		buffer_putc(out, '=');
		put_part(f, out, label->value);
	}
}

// printf would take most of the time that a stream takes to write.
static void put_hex(struct buffer *out, uint64_t value)
{
	char digits[16];
	size_t first = sizeof(digits);

	do
		digits[--first] = "0123456789abcdef"[value % 16];
	while (value /= 16);
	buffer_append(out, digits + first, sizeof(digits) - first);
}

static void put_module(struct row_formatter *f, struct buffer *out,
		       size_t index)
{
	const struct module *module = &f->prof->modules.at[index];

	buffer_printf(out, "%s,", module_kind_names[module->kind]);
	put_part(f, out, module->path);
	buffer_putc(out, ',');
	put_part(f, out, module_build_id(module));
	if (module->low || module->high || module->inode)
		buffer_printf(out, ",%" PRIx64 ",%" PRIx64, module->low,
			      module->high);
	if (module->inode)
		buffer_printf(out, ",%" PRIu64, module->inode);
}

struct span formatted_module(struct row_formatter *f, uint32_t module)
{
	return module ? remembered(f, &f->modules, module, put_module)
		      : span_of("-");
}

void formatter_put_event(struct row_formatter *f, struct buffer *out,
			 uint32_t event)
{
	put_part(f, out, f->prof->events.at[event].name);
	buffer_putc(out, ',');
	put_part(f, out, f->prof->events.at[event].unit);
}

// The index stands for a context and a field.
static void put_context_field(struct row_formatter *f, struct buffer *out,
			      size_t index)
{
	const struct profile *prof = f->prof;
	const struct context *context = &prof->contexts.at[index / FIELD_COUNT];

	switch (index % FIELD_COUNT) {
	case FIELD_EVENT:
		formatter_put_event(f, out, context->event);
		if (context->period)
			buffer_printf(out, ",%" PRIu64, context->period);
		break;
	case FIELD_STATE:
		syntax_escape(out, state_names[context->state], "");
		break;
	case FIELD_RUN:
		put_name(f, out, prof->runs.at[context->run].name);
		break;
	case FIELD_THREAD:
		put_name(f, out, context->thread);
		break;
	case FIELD_UNWIND:
		syntax_escape(out, unwind_names[context->unwind], "");
		break;
	case FIELD_SYSCALL:
		put_name(f, out,
			 label_value(prof, context->labels, LABEL_SYSCALL));
		break;
	case FIELD_LABELS:
		put_labels(f, out, context->labels);
		break;
	default:
		if (context->span_ns)
			buffer_put_u64(out, context->span_ns);
	}
	buffer_repeat(out, '-', !out->len);
}

struct span formatted_context(struct row_formatter *f, uint32_t context,
			      enum field field)
{
	return remembered(f, &f->context_fields,
			  (size_t)context * FIELD_COUNT + field,
			  put_context_field);
}

double stated_squares(const struct profile *prof, const struct row *row)
{
	const struct cost *cost = &row->cost;
	const double even = cost_even_squares(cost);

	if (row_context(prof, row)->arcs)
		return (double)round_to_u64(cost->inclusive);
	if (!cost->samples || fabs(cost->squares - even) < 1)
		return 0;

	const double squares =
		round(cost_possible_squares(cost, row_context(prof, row)));

	return fabs(squares - even) < 1 + even * 1e-9 ? 0 : squares;
}

void formatter_start_stack(struct row_formatter *f)
{
	struct stack_text *text = &f->stack;

	text->state = (struct stack_state){ 0 };
	text->names.len = 0;
	text->addresses.len = 0;
	text->frames.len = 0;
}

static void start_item(const struct stack_text *text, struct buffer *field)
{
	if (text->state.has_items)
		buffer_putc(field, ';');
}

static void add_address(struct row_formatter *f,
			const struct location *location)
{
	struct stack_text *text = &f->stack;
	struct buffer *out = &text->addresses;

	start_item(text, out);
	if (location->module != text->state.module) {
		buffer_put_span(out, formatted_module(f, location->module));
		buffer_putc(out, '@');
		text->state.module = location->module;
	}
	text->state.has_addresses |=
		location->module || location->kind != LOCATION_NAMED;
	if (location->kind == LOCATION_NAMED) {
		buffer_putc(out, '-');
		return;
	}
	put_hex(out, location->addr);
	if (location->kind == LOCATION_POINT)
		return;
	buffer_putc(out, location->kind == LOCATION_SHARED ? '/' : '+');
	put_hex(out, location->width);
	if (location->pick) {
		buffer_putc(out, '.');
		put_hex(out, location->pick - 1);
	}
}

void formatter_add_frame(struct row_formatter *f, uint32_t index)
{
	const struct frame *frame = &f->prof->frames.at[index];
	const struct function *function =
		&f->prof->functions.at[frame->function];
	const uint32_t parts[PART_COUNT] = {
		[PART_FILE] = frame->file,
		[PART_OBJECT] = frame->object && frame->object == frame->file
					? OBJECT_IS_FILE
					: frame->object,
		[PART_MODULE] = function->module,
		[PART_SCOPE] = function->scope,
		[PART_SYMBOL] = frame->symbol,
		[PART_REASON] = frame->reason,
		[PART_OTHER_NAMES] = frame->other_names,
		[PART_MARKS] =
			frame->skips_caller * MARK_SKIPS_CALLER +
			(function->jumps == JUMPS_NONE ? MARK_NEVER_JUMPS : 0U),
		[PART_KIND] = frame->kind,
	};
	struct stack_text *text = &f->stack;
	size_t commas = 0;

	start_item(text, &text->names);
	buffer_put_span(&text->names, formatted_name(f, function->name));
	text->state.has_names |= index != 0;
	start_item(text, &text->frames);
	text->state.has_items = true;
	buffer_put_u64(&text->frames, frame->line);
	for (size_t part = 0; part < PART_COUNT; part++) {
		if (parts[part] == text->state.parts[part])
			continue;
		for (; commas <= part; commas++)
			buffer_putc(&text->frames, ',');
		if (part == PART_REASON)
			syntax_escape(&text->frames,
				      reason_names[frame->reason], ",");
		else if (part == PART_KIND)
			buffer_puts(&text->frames,
				    frame->kind ? frame_kind_names[frame->kind]
						: "-");
		else if (part == PART_MARKS)
			buffer_putc(&text->frames, "-123"[parts[part]]);
		else if (parts[part] == OBJECT_IS_FILE)
			buffer_puts(&text->frames, SAME_AS_FILE);
		else
			buffer_put_span(&text->frames,
					remembered(f, &f->parts, parts[part],
						   put_part));
		text->state.parts[part] = parts[part];
	}
}

void formatter_add_location(struct row_formatter *f, uint32_t location)
{
	const struct profile *prof = f->prof;
	uint32_t frame = prof->locations.at[location].frame;

	for (; prof->frames.at[frame].outer;
	     frame = prof->frames.at[frame].outer)
		vec_push(&f->inlined, frame);
	add_address(f, &prof->locations.at[location]);
	formatter_add_frame(f, frame);
	while (f->inlined.len) {
		buffer_puts(&f->stack.addresses, ";" INLINED);
		f->stack.state.has_addresses = true;
		formatter_add_frame(f, f->inlined.at[--f->inlined.len]);
	}
}
