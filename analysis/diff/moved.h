// Scripts' functions are often named with their lines, as in "run:12" or
// "run (app.py:12)". An edit above one then gives it another name.
#pragma once

#include "analysis/diff/pairs.h"

// Where such functions seem to have moved, it replaces both profiles with views
// in which those of that name and file are one function, without a line.
void moved_functions_join(struct profile **profs[SIDE_COUNT],
			  const uint32_t events[SIDE_COUNT]);
