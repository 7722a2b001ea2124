#include "symbolize/dwarf/inlines.h"

enum {
	// Far beyond real code; it stops a damaged file from overflowing the
	// stack.
	MOST_NESTING = 1024,
};

struct inline_walk {
	struct inlines *inlines;
	const struct address_bases *bases;
	// Of the latest entry visited.
	uint64_t offset;
	// Scratch for a function's own ranges.
	struct range_map function;
};

// Returns the call's index.
static uint32_t add_call(struct inline_walk *walk, struct dwarf_entry entry,
			 uint32_t outer)
{
	struct inlines *inlines = walk->inlines;
	const uint32_t index = (uint32_t)inlines->calls.len;
	const struct dwarf_value file = entry_value(entry, DW_AT_call_file);
	const struct inlined_call call = {
		.position = { file.kind ? (uint32_t)file.number : UINT32_MAX,
			      (uint32_t)entry_value(entry, DW_AT_call_line)
				      .number },
		.outer = outer,
		.origin = entry_reference(entry, DW_AT_abstract_origin),
	};

	vec_push(&inlines->calls, call);
	addresses_add(walk->bases, entry, index, &inlines->map);
	return index;
}

// The calls in a function that the linker dropped keep their distance from
// address 0, where they could cover real code.
static bool is_dropped(struct inline_walk *walk, struct dwarf_entry function)
{
	walk->function.ranges.len = 0;
	return addresses_add(walk->bases, function, 0, &walk->function) &&
	       !walk->function.ranges.len;
}

static void visit_children(struct inline_walk *walk, struct dwarf_entry parent,
			   uint32_t call, unsigned depth)
{
	if (depth > MOST_NESTING)
		return;

	SCOPED(entry_clear) struct dwarf_entry entry = entry_child(parent);

	for (; entry.die; entry_advance(&entry)) {
		const uint64_t offset = entry_offset(entry);

		// A damaged DW_AT_sibling can lead back to entries already
		// seen.
		if (offset <= walk->offset)
			return;
		walk->offset = offset;
		switch (entry_tag(entry)) {
		case DW_TAG_inlined_subroutine:
			visit_children(walk, entry, add_call(walk, entry, call),
				       depth + 1);
			break;
		case DW_TAG_subprogram:
			if (!is_dropped(walk, entry))
				visit_children(walk, entry, RANGE_NONE,
					       depth + 1);
			break;
		// Types too can hold code: lambdas, and Rust's methods.
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			visit_children(walk, entry, call, depth + 1);
			break;
		default:
			break;
		}
	}
}

void inlines_init(struct inlines *inlines, struct dwarf_entry root,
		  const struct address_bases *bases)
{
	struct inline_walk walk = { .inlines = inlines, .bases = bases };

	*inlines = (struct inlines){ 0 };
	visit_children(&walk, root, RANGE_NONE, 0);
	range_map_seal(&inlines->map);
	range_map_clear(&walk.function);
}

void inlines_clear(struct inlines *inlines)
{
	vec_clear(&inlines->calls);
	range_map_clear(&inlines->map);
	scopes_clear(&inlines->scopes);
}

const char *inlined_call_name(struct inlines *inlines,
			      struct inlined_call *call)
{
	if (call->origin.file)
		call->name =
			scopes_function_name(&inlines->scopes, call->origin);
	call->origin.file = NULL;
	return call->name;
}
