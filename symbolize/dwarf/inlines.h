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

// All zeros is a unit with none.
struct inlines {
	VEC(struct inlined_call) calls;
	// From an address to the innermost call there.
	struct range_map map;
	struct scopes scopes;
};

void inlines_init(struct inlines *inlines, struct dwarf_entry root,
		  const struct address_bases *bases);
void inlines_clear(struct inlines *inlines);

// As scopes_function_name gives it.
const char *inlined_call_name(struct inlines *inlines,
			      struct inlined_call *call);
