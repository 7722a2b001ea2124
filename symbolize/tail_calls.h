// Finds tail calls, by reading the call that each caller made.
#pragma once

#include "model/tail_call.h"
#include "symbolize/symbolizer.h"

// Adds those of the symbolizer's profile. `view` is one of that profile, and
// gets the names. Only direct calls tell, on processors that can be decoded.
void tail_calls_find(struct symbolizer *sym, struct profile *view,
		     tail_call_table *calls_out);
