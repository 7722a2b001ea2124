// The calls that were inlined in one unit.
#pragma once

#include "symbolize/dwarf/addresses.h"
#include "symbolize/dwarf/line_table.h"

struct inlined_call {
	// Where the call is written.
	struct source_place place;
	// The inlined call that this one lies in, or RANGE_NONE.
	uint32_t outer;
	// The function called. Its name is looked up on first use.
	struct entry_ref origin;
	const char *name;
};

// All zeros is a unit with none.
struct inlines {
	VEC(struct inlined_call) calls;
	// From an address to the innermost call there.
	struct range_map map;
};

void inlines_init(struct inlines *inlines, struct dwarf_entry root,
		  const struct address_bases *bases);
void inlines_clear(struct inlines *inlines);

// The function's linkage name, else its plain one; null if it cannot be found.
const char *inlined_call_name(struct inlined_call *call);
