// The calls that were inlined in one unit.
#pragma once

#include "symbolize/dwarf/addresses.h"
#include "symbolize/dwarf/line_table.h"
#include "symbolize/dwarf/scopes.h"

struct inlined_call {
	// Where the call is written.
	struct source_position position;
	// The inlined call that this one lies in, or RANGE_NONE.
	uint32_t outer;
	// The function called. Its name is looked up on first use.
	struct entry_ref origin;
	const char *name;
};

// An entry whose inlined calls are read when one is first asked for.
struct inline_holder {
	struct entry_ref entry;
	bool is_read;
	// From an address to the innermost call there.
	struct range_map map;
};

// All zeros is a unit with none.
struct inlines {
	struct address_bases bases;
	// Those that have been read.
	VEC(struct inlined_call) calls;
	// The unit, and then each function with code that lies in no type and
	// in no other function. Most addresses are in one of those, which
	// spares reading the rest of the unit.
	VEC(struct inline_holder) holders;
	struct range_map holder_map;
	struct scopes scopes;
};

void inlines_init(struct inlines *inlines, struct dwarf_entry root,
		  const struct address_bases *bases);
void inlines_clear(struct inlines *inlines);

// The index in `calls` of the innermost one at an address, or RANGE_NONE.
uint32_t inlines_find(struct inlines *inlines, uint64_t link_addr);
// As scopes_function_name gives it.
const char *inlined_call_name(struct inlines *inlines,
			      struct inlined_call *call);
