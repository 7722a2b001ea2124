// Which counted calls a selection of functions can divide.
//
// A recording knows each call's caller, and nothing above that. So a function's
// calls are known to be under another, or not to be, only if that holds for
// every way that leads to each of its callers.
#pragma once

#include "model/profile.h"

// Bits, of which an undecided call has both.
enum call_nesting {
	CALL_UNDER = 1 << 0,
	CALL_ELSEWHERE = 1 << 1,
	CALL_UNDECIDED = CALL_UNDER | CALL_ELSEWHERE,
};

// Whether a row counts calls whose stack lacks its outer part.
static inline bool row_is_cut_arc(const struct profile *prof,
				  const struct row *row)
{
	return row->cost.calls && row_context(prof, row)->unwind >= UNWIND_CUT;
}

// An enum call_nesting by stack, for the stacks of such rows; the caller frees
// it. `found` has a byte for each stack, with `bit` set if one of its frames is
// sought. If one of a function's calls is undecided, so are all.
uint8_t *counted_nestings(const struct profile *prof, const uint8_t *found,
			  uint8_t bit);
