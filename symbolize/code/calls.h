// Calls, loops and the starts of instructions, on x86 and aarch64.
#pragma once

#include "symbolize/object/object.h"

enum call_kind {
	CALL_NONE,
	// The object holds no code, or code for another processor.
	CALL_UNKNOWN,
	// Through a register or a pointer in memory.
	CALL_INDIRECT,
	// To a stub, such as the PLT's, that passes it on through a pointer.
	CALL_STUB,
	CALL_DIRECT,
};

struct call {
	enum call_kind kind;
	// The link address of the function or stub. For an indirect call, the
	// constant in the pointer's address, which is zero if there is none.
	uint64_t target;
};

// The call that would return to a link address. x86 cannot be decoded backwards
// with certainty: the bytes may be the end of something else.
struct call call_before(struct object *obj, uint64_t return_addr);

// The link address of the pointer that a stub jumps through; zero if unknown.
uint64_t stub_pointer(struct object *obj, uint64_t stub_addr);

// Where the first instruction at or after a link address starts, as decoded
// from an earlier one. Zero if the code cannot be decoded.
uint64_t instruction_from(struct object *obj, uint64_t known_start,
			  uint64_t link_addr);
// Whether the short branch that closes a loop starts at a link address.
bool closes_loop(struct object *obj, uint64_t link_addr);

static inline bool call_was_found(struct call call)
{
	return call.kind >= CALL_INDIRECT;
}
