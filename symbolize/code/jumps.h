// The ways in which one function passes control to another, read from the code.
#pragma once

#include "symbolize/object/object.h"
#include "symbolize/object/symtab.h"

// A branch that leaves a function.
struct function_exit {
	// The link addresses of its last byte, and of where it leads. That is
	// zero if it goes through a pointer.
	uint64_t site, target;
	// The link address of that pointer, if it is fixed.
	uint64_t pointer;
	bool is_call;
};

typedef VEC(struct function_exit) function_exit_vec;

// Appends a function's calls, and its jumps to code outside it. A jump through
// a pointer is left out where it is plainly that of a `switch`.
void exits_of(struct object *obj, const struct symbol *function,
	      function_exit_vec *exits_out);

// Several times quicker than exits_of, as it takes any byte for an opcode. So
// it may find a jump that is none. It only misses a short one that enters
// another function past its start, which no compiler writes.
bool may_jump_out(struct object *obj, const struct symtab *symtab,
		  const struct symbol *function);

// By symbol: whether the object's code or data holds the function's address, or
// exports it, so that a pointer can lead there. The caller frees it.
bool *functions_pointed_to(struct object *obj, const struct symtab *symtab);
