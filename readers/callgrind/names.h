// The lines such as "fn=(12) main", which say where the next costs lie.
#pragma once

#include "model/profile.h"

enum callgrind_part {
	CALLGRIND_OBJECT,
	CALLGRIND_FILE,
	CALLGRIND_FUNCTION,
	CALLGRIND_PARTS,
};

struct callgrind_site {
	uint32_t location;
	// The location that stands for the whole function, and the function.
	uint32_t home, code;
	// It was called, at some remove, from itself: callgrind writes "f'2".
	bool is_nested;
	// Of `location`.
	str_id file;
	uint32_t line;
};

// Set the first two members; the rest start as zeros.
struct callgrind_names {
	struct profile *prof;
	// Without calls, no totals are known.
	bool has_calls;

	// Left by callgrind_find_caller.
	struct callgrind_site caller;

	TABLE(struct callgrind_alias) aliases;
	TABLE(struct callgrind_function) functions;
	TABLE(struct callgrind_symbol) symbols;
	bool has_namesakes;
	// The file of the present function, whose inlined code may be in
	// others.
	str_id home_file;
	// A callee's zeros are the caller's.
	str_id current[CALLGRIND_PARTS], called[CALLGRIND_PARTS];
};

void callgrind_names_clear(struct callgrind_names *names);

// Forgets where the costs lie, but not which names several functions share.
void callgrind_names_restart(struct callgrind_names *names);

// Takes the two sides of "=". It is not read if the key or the number that
// stands for a name is unknown.
MUST_CHECK struct error *callgrind_set_name(struct callgrind_names *names,
					    struct span key, struct span value,
					    bool *is_read_out);
MUST_CHECK struct error *callgrind_find_caller(struct callgrind_names *names,
					       uint32_t line);
// The callee's object and file hold for one call only.
MUST_CHECK struct error *callgrind_take_callee(struct callgrind_names *names,
					       uint32_t line,
					       struct callgrind_site *site_out);
