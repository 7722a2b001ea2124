// yappi leaves built-in functions out of their callers' lines, but not out of
// the calls above those. So their time can be found again.
#pragma once

#include "model/profile.h"

// All zeros is a start.
struct yappi {
	TABLE(struct function_costs) functions;
	// The sum of the functions' own costs.
	uint64_t own;
};

void yappi_clear(struct yappi *yappi);
// A line of costs. Both are locations, and `callee` is zero for a function's
// own cost.
void yappi_note(struct yappi *yappi, uint32_t function, uint32_t callee,
		uint64_t cost);
void yappi_add_built_ins(const struct yappi *yappi, struct profile *prof,
			 uint32_t run, uint32_t event);
