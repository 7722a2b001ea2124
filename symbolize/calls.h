// Recognises call instructions by where they end, on x86 and aarch64.
#pragma once

#include "symbolize/object/object.h"

enum call_kind {
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT,
};

struct call {
	enum call_kind kind;
	// The callee, or the slot that holds its address; zero if unknown.
	uint64_t target;
};

// Whether the object holds code, and for one of those processors.
bool calls_are_known(const struct object *obj);
// The call that would return to an address. x86 cannot be decoded backwards
// with certainty: the bytes may be the end of something else.
struct call call_before(struct object *obj, uint64_t return_addr);
