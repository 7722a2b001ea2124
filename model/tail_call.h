// A call that went to one function, where its count names another: the
// first jumped on to the second, and so left no frame.
#pragma once

#include "base/strings.h"

struct tail_call {
	// Functions.
	uint32_t caller, callee;
	// The plain name of the one between them.
	str_id missing;
};

typedef TABLE(struct tail_call) tail_call_table;
