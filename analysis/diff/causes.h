// What lies behind a row that moved.
#pragma once

#include "analysis/diff/diff.h"

// Marks as CHANGE_FOLLOWS each row that moved because it waits for threads
// whose own rows moved as far.
void causes_mark_followers(struct diff *diff);

// For a library's function: the user's function under which most of the change
// lies. Null if there is none, or the profiles have no stacks.
const char *causes_own_caller(const struct diff *diff,
			      const struct diff_row *row);
