// The model's entries as the sample format spells them.
#pragma once

#include "model/sample_syntax.h"

// What the items of a stack have said so far.
struct stack_state {
	bool has_items, has_names, has_addresses;
	// What the last item said, which the next need not repeat.
	uint32_t module;
	uint32_t parts[PART_COUNT];
};

// Three fields that have an item for each frame.
struct stack_text {
	struct buffer names, addresses, frames;
	struct stack_state state;
};

// Set `prof`; the rest starts as zeros. Each string is escaped only once.
struct speller {
	const struct profile *prof;
	struct stack_text stack;

	struct buffer spelt;
	VEC(struct spelling) fields, parts, modules;
	u32_vec inlined;
};

void speller_clear(struct speller *speller);

void spell_name(struct speller *speller, struct buffer *out, str_id name);
void spell_module(struct speller *speller, struct buffer *out, uint32_t module);
// One of context_fields.
void spell_context_field(struct speller *speller, struct buffer *out,
			 const struct context *context, enum field field);
// Those from `first` to `last`, each after a tab.
void spell_context_fields(struct speller *speller, struct buffer *out,
			  const struct context *context, enum field first,
			  enum field last);
// Its name and unit.
void spell_event(struct speller *speller, struct buffer *out, uint32_t event);

// Empties `stack`, and adds a location's frames to it, outermost first.
void spell_new_stack(struct speller *speller);
void spell_location(struct speller *speller, uint32_t location);
// One frame, with no address.
void spell_frame(struct speller *speller, uint32_t index);

// Each of these two is a field, after a tab.
static inline void spell_number(struct buffer *out, uint64_t value)
{
	buffer_putc(out, '\t');
	buffer_put_u64(out, value);
}

static inline void spell_list(struct buffer *out, const struct buffer *list,
			      bool is_known)
{
	buffer_putc(out, '\t');
	if (is_known)
		buffer_append(out, list->at, list->len);
	else
		buffer_putc(out, '-');
}

// A row's sum of squares; zero where it goes unsaid, since its samples weigh
// the same.
double stated_squares(const struct profile *prof, const struct row *row);

static inline bool row_is_written(const struct profile *prof,
				  const struct row *row)
{
	return row->cost.calls || !row_context(prof, row)->arcs;
}
