// Which functions are to be timed, and which of those could not be.
#pragma once

#include "base/vec.h"
#include "record/calls/arena.h"

// Of one program or library. All zeros is "none".
struct chosen_functions {
	// Where instrumented functions start in its file.
	u64_vec file_offs;
	// The symbols that it may call through the loader's tables.
	text_vec imports;
};

struct call_request {
	bool counts;
	// Null if no call is to be timed.
	void (*choose)(void *context, uint32_t module,
		       struct chosen_functions *chosen_out);
	void *context;
};

// A function of a shared library, and a module whose calls of it were not
// timed.
struct unwrapped {
	char *symbol, *module;
	// REFUSAL_NONE if they were still counted.
	enum refusal refusal;
};

typedef VEC(struct unwrapped) unwrapped_vec;

void unwrapped_clear(unwrapped_vec *list);

// Whether a symbol is a hook or the loader's own, which no pattern means.
bool symbol_is_plumbing(const char *symbol);
// What a wrapper may do with its calls.
enum choice_kind choice_for(const char *symbol);
