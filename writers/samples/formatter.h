// The model's entries as the text of the sample format's fields.
#pragma once

#include "model/sample_syntax.h"

// What the items of a stack have said so far.
struct stack_state {
	bool has_items, has_names, has_addresses;
	// What the last item said, which the next need not repeat.
	uint32_t module;
	uint32_t parts[PART_COUNT];
};

// The three fields that have an item for each frame.
struct stack_text {
	struct buffer names, addresses, frames;
	struct stack_state state;
};

// Set `prof`; the rest starts as zeros.
struct row_formatter {
	const struct profile *prof;
	struct stack_text stack;

	// Each entry is formatted once. These give its id in `texts`, or zero.
	struct strings texts;
	u32_vec names, parts, modules, context_fields;
	u32_vec inlined;
};

void formatter_clear(struct row_formatter *f);

// Each of these texts is good for the life of the formatter.
struct span formatted_name(struct row_formatter *f, str_id name);
struct span formatted_module(struct row_formatter *f, uint32_t module);
// `field` is one of context_fields.
struct span formatted_context(struct row_formatter *f, uint32_t context,
			      enum field field);
// Appends its name and unit.
void formatter_put_event(struct row_formatter *f, struct buffer *out,
			 uint32_t event);

// Empties `stack`, and adds a location's frames to it, outermost first.
void formatter_start_stack(struct row_formatter *f);
void formatter_add_location(struct row_formatter *f, uint32_t location);
// One frame, with no address.
void formatter_add_frame(struct row_formatter *f, uint32_t index);

// A row's sum of squares; zero where it is left out, since its samples weigh
// the same.
double stated_squares(const struct profile *prof, const struct row *row);
