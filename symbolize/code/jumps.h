// The ways in which functions end by going on to another, read from their code.
#pragma once

#include "symbolize/object/object.h"
#include "symbolize/object/symtab.h"

// A branch that leaves a function.
struct function_exit {
	// The link addresses of its last byte, and of where it leads. That is
	// zero if it goes through a pointer.
	uint64_t site, target;
	bool is_call;
};

typedef VEC(struct function_exit) function_exit_vec;

// Appends a function's jumps to code outside it, and its direct calls.
void exits_of(struct object *obj, const struct symbol *function,
	      function_exit_vec *exits_out);

// Finds the functions that jump to one. All zeros is one that has read nothing.
struct jump_index {
	// By target: what look like long jumps to the starts of functions.
	function_exit_vec jumps;
	bool is_read;
};

typedef VEC(const struct symbol *) symbol_list;

void jump_index_clear(struct jump_index *index);
// Appends the functions that end in a direct jump to this one.
void jumpers_to(struct jump_index *index, struct object *obj,
		const struct symtab *symtab, const struct symbol *function,
		symbol_list *jumpers_out);
