// The model's entries as the sample format spells them.
#pragma once

#include "model/sample_syntax.h"

// Three fields that have an item for each frame.
struct stack_text {
	struct buffer names, addresses, frames;
	bool has_names, has_addresses;
	// What the last item said, which the next need not repeat.
	uint32_t module;
	uint32_t parts[PART_COUNT];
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
// Its name and unit.
void spell_event(struct speller *speller, struct buffer *out, uint32_t event);
// All but the system call, which has a field of its own.
void spell_labels(struct speller *speller, struct buffer *out, uint32_t set);

// Empties `stack`, and adds a location's frames to it, outermost first.
void spell_new_stack(struct speller *speller);
void spell_location(struct speller *speller, uint32_t location);
