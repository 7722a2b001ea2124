#include "symbolize/dwarf/inlines.h"

enum {
	// Far beyond real code; it stops a damaged file from overflowing the
	// stack.
	MOST_NESTING = 1024,
};

struct inline_walk {
	struct inlines *inlines;
	struct range_map *map;
	// Of the latest entry visited, and of the first that is another's.
	uint64_t offset, end;
	// Scratch for a function's own ranges.
	struct range_map function;
	// By abbreviation code: entries of that shape have no addresses.
	bool lacks_code[256];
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
	addresses_add(&inlines->bases, entry, index, walk->map);
	return index;
}

// The calls in a function that the linker dropped keep their distance from
// address 0, where they could cover real code.
static bool is_dropped(struct inline_walk *walk, struct dwarf_entry function)
{
	walk->function.ranges.len = 0;
	return addresses_add(&walk->inlines->bases, function, 0,
			     &walk->function) &&
	       !walk->function.ranges.len;
}

// False at the end. A damaged DW_AT_sibling can lead back to entries already
// seen.
static bool step_to(struct inline_walk *walk, struct dwarf_entry entry)
{
	const uint64_t offset = entry.die ? entry_offset(entry) : 0;

	if (offset <= walk->offset || offset >= walk->end)
		return false;
	walk->offset = offset;
	return true;
}

static void visit_children(struct inline_walk *walk, struct dwarf_entry parent,
			   uint32_t call, unsigned depth)
{
	if (depth > MOST_NESTING)
		return;

	SCOPED(entry_clear) struct dwarf_entry entry = entry_child(parent);

	for (; step_to(walk, entry); entry_advance(&entry)) {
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

// Most of a unit's functions are only declared, and libdwarf is slow to tell.
static void list_function(struct inline_walk *walk, struct dwarf_entry entry)
{
	struct inlines *inlines = walk->inlines;
	const size_t shape = entry_abbreviation(entry);
	const bool is_noted = shape < ARRAY_LEN(walk->lacks_code);

	if (is_noted && walk->lacks_code[shape])
		return;
	if (addresses_add(&inlines->bases, entry,
			  (uint32_t)inlines->holders.len, walk->map))
		vec_push(&inlines->holders,
			 (struct inline_holder){
				 .entry = { entry.file, walk->offset } });
	else if (is_noted)
		walk->lacks_code[shape] = true;
}

static void list_functions(struct inline_walk *walk, struct dwarf_entry parent,
			   unsigned depth)
{
	const struct entry_ref scope = { parent.file, entry_offset(parent) };
	SCOPED(entry_clear) struct dwarf_entry entry = entry_child(parent);

	for (; depth <= MOST_NESTING && step_to(walk, entry);
	     entry_advance(&entry)) {
		const unsigned tag = entry_tag(entry);

		scopes_add_child(&walk->inlines->scopes, scope, walk->offset);
		if (tag == DW_TAG_namespace || tag == DW_TAG_module)
			list_functions(walk, entry, depth + 1);
		else if (tag == DW_TAG_subprogram)
			list_function(walk, entry);
	}
}

void inlines_init(struct inlines *inlines, struct dwarf_entry root,
		  const struct address_bases *bases)
{
	struct inline_walk walk = { inlines, &inlines->holder_map,
				    .end = UINT64_MAX };

	*inlines = (struct inlines){ .bases = *bases };
	vec_push(&inlines->holders,
		 (struct inline_holder){
			 .entry = { root.file, entry_offset(root) } });
	list_functions(&walk, root, 0);
	range_map_seal(&inlines->holder_map);
}

static void read_calls(struct inlines *inlines, uint32_t index)
{
	struct inline_holder *holder = &inlines->holders.at[index];
	const bool has_next = index && index + 1 < inlines->holders.len;
	struct inline_walk walk = { inlines, &holder->map,
				    .end = has_next ? holder[1].entry.offset
						    : UINT64_MAX };
	SCOPED(entry_clear) struct dwarf_entry entry = entry_at(holder->entry);

	if (entry.die)
		visit_children(&walk, entry, RANGE_NONE, 0);
	range_map_seal(&holder->map);
	range_map_clear(&walk.function);
	holder->is_read = true;
}

uint32_t inlines_find(struct inlines *inlines, uint64_t link_addr)
{
	const uint32_t function =
		range_map_find(&inlines->holder_map, link_addr);
	const uint32_t index = function == RANGE_NONE ? 0 : function;

	if (!inlines->holders.at[index].is_read)
		read_calls(inlines, index);
	return range_map_find(&inlines->holders.at[index].map, link_addr);
}

void inlines_clear(struct inlines *inlines)
{
	vec_clear(&inlines->calls);
	vec_each (holder, &inlines->holders)
		range_map_clear(&holder->map);
	vec_clear(&inlines->holders);
	range_map_clear(&inlines->holder_map);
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
