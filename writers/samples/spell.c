#include "writers/samples/spell.h"

#include <math.h>

#include "model/labels.h"

// A range of `spelt`; empty until it is first needed.
struct spelling {
	size_t start, len;
};

// Stands for SAME_AS_FILE among a frame's parts.
#define OBJECT_IS_FILE UINT32_MAX

void speller_clear(struct speller *speller)
{
	buffer_clear(&speller->stack.names);
	buffer_clear(&speller->stack.addresses);
	buffer_clear(&speller->stack.frames);
	buffer_clear(&speller->spelt);
	vec_clear(&speller->fields);
	vec_clear(&speller->parts);
	vec_clear(&speller->modules);
	vec_clear(&speller->inlined);
}

static void put_string(struct speller *speller, struct buffer *out,
		       struct spelling *known, str_id name, bool as_part)
{
	if (!known->len) {
		known->start = speller->spelt.len;
		syntax_escape(&speller->spelt,
			      profile_text(speller->prof, name),
			      as_part ? "," : "");
		known->len = speller->spelt.len - known->start;
	}
	buffer_append(out, speller->spelt.at + known->start, known->len);
}

void spell_name(struct speller *speller, struct buffer *out, str_id name)
{
	vec_extend(&speller->fields, (size_t)name + 1);
	put_string(speller, out, &speller->fields.at[name], name, false);
}

static void spell_part(struct speller *speller, struct buffer *out, str_id name)
{
	vec_extend(&speller->parts, (size_t)name + 1);
	put_string(speller, out, &speller->parts.at[name], name, true);
}

// All but the system call, which has a field of its own.
static void spell_labels(struct speller *speller, struct buffer *out,
			 uint32_t set)
{
	const size_t start = out->len;

	label_each (label, speller->prof, set) {
		const char *key = profile_text(speller->prof, label->key);

		if (!strcmp(key, LABEL_SYSCALL))
			continue;
		buffer_repeat(out, ',', out->len > start);
		syntax_escape(out, key, ",=");
		buffer_putc(out, '=');
		spell_part(speller, out, label->value);
	}
	buffer_repeat(out, '-', out->len == start);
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

static void put_module(const struct profile *prof, struct buffer *out,
		       const struct module *module)
{
	buffer_printf(out, "%s,", module_kind_names[module->kind]);
	syntax_escape(out, profile_text(prof, module->path), ",");
	buffer_putc(out, ',');
	syntax_escape(out, profile_text(prof, module_build_id(module)), ",");
	if (module->low || module->high || module->inode) {
		buffer_putc(out, ',');
		put_hex(out, module->low);
		buffer_putc(out, ',');
		put_hex(out, module->high);
	}
	if (module->inode) {
		buffer_putc(out, ',');
		buffer_put_u64(out, module->inode);
	}
}

void spell_module(struct speller *speller, struct buffer *out, uint32_t module)
{
	if (!module) {
		buffer_putc(out, '-');
		return;
	}
	vec_extend(&speller->modules, (size_t)module + 1);

	struct spelling *known = &speller->modules.at[module];

	if (!known->len) {
		known->start = speller->spelt.len;
		put_module(speller->prof, &speller->spelt,
			   &speller->prof->modules.at[module]);
		known->len = speller->spelt.len - known->start;
	}
	buffer_append(out, speller->spelt.at + known->start, known->len);
}

void spell_event(struct speller *speller, struct buffer *out, uint32_t event)
{
	spell_part(speller, out, speller->prof->events.at[event].name);
	buffer_putc(out, ',');
	spell_part(speller, out, speller->prof->events.at[event].unit);
}

static void put_word(struct buffer *out, const char *word)
{
	buffer_puts(out, word ? word : "-");
}

void spell_context_field(struct speller *speller, struct buffer *out,
			 const struct context *context, enum field field)
{
	const struct profile *prof = speller->prof;

	switch (field) {
	case FIELD_EVENT:
		spell_event(speller, out, context->event);
		if (context->period) {
			buffer_putc(out, ',');
			buffer_put_u64(out, context->period);
		}
		break;
	case FIELD_STATE:
		put_word(out, state_names[context->state]);
		break;
	case FIELD_RUN:
		spell_name(speller, out, prof->runs.at[context->run].name);
		break;
	case FIELD_THREAD:
		spell_name(speller, out, context->thread);
		break;
	case FIELD_UNWIND:
		put_word(out, unwind_names[context->unwind]);
		break;
	case FIELD_SYSCALL:
		spell_name(speller, out,
			   label_value(prof, context->labels, LABEL_SYSCALL));
		break;
	case FIELD_LABELS:
		spell_labels(speller, out, context->labels);
		break;
	default:
		if (context->span_ns)
			buffer_put_u64(out, context->span_ns);
		else
			put_word(out, NULL);
	}
}

void spell_context_fields(struct speller *speller, struct buffer *out,
			  const struct context *context, enum field first,
			  enum field last)
{
	for (enum field field = first; field <= last; field++) {
		buffer_putc(out, '\t');
		spell_context_field(speller, out, context, field);
	}
}

double stated_squares(const struct profile *prof, const struct row *row)
{
	const struct cost *cost = &row->cost;
	const double even = cost_even_squares(cost);

	if (!cost->samples || fabs(cost->squares - even) < 1)
		return 0;

	const double squares =
		round(cost_possible_squares(cost, row_context(prof, row)));

	return fabs(squares - even) < 1 + even * 1e-9 ? 0 : squares;
}

void spell_new_stack(struct speller *speller)
{
	struct stack_text *text = &speller->stack;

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

static void spell_address(struct speller *speller,
			  const struct location *location)
{
	struct stack_text *text = &speller->stack;
	struct buffer *out = &text->addresses;

	start_item(text, out);
	if (location->module != text->state.module) {
		spell_module(speller, out, location->module);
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

void spell_frame(struct speller *speller, uint32_t index)
{
	const struct frame *frame = &speller->prof->frames.at[index];
	const struct function *function =
		&speller->prof->functions.at[frame->function];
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
		[PART_SKIPS_CALLER] = frame->skips_caller,
		[PART_KIND] = frame->kind,
	};
	struct stack_text *text = &speller->stack;
	size_t commas = 0;

	start_item(text, &text->names);
	spell_name(speller, &text->names, function->name);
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
			put_word(&text->frames,
				 frame->kind ? frame_kind_names[frame->kind]
					     : NULL);
		else if (part == PART_SKIPS_CALLER)
			buffer_putc(&text->frames, parts[part] ? '1' : '-');
		else if (parts[part] == OBJECT_IS_FILE)
			buffer_puts(&text->frames, SAME_AS_FILE);
		else
			spell_part(speller, &text->frames, parts[part]);
		text->state.parts[part] = parts[part];
	}
}

void spell_location(struct speller *speller, uint32_t location)
{
	const struct profile *prof = speller->prof;
	uint32_t frame = prof->locations.at[location].frame;

	for (; prof->frames.at[frame].outer;
	     frame = prof->frames.at[frame].outer)
		vec_push(&speller->inlined, frame);
	spell_address(speller, &prof->locations.at[location]);
	spell_frame(speller, frame);
	while (speller->inlined.len) {
		buffer_puts(&speller->stack.addresses, ";" INLINED);
		speller->stack.state.has_addresses = true;
		spell_frame(speller,
			    speller->inlined.at[--speller->inlined.len]);
	}
}
