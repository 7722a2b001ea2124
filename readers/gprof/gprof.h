// The reports that gprof prints, as people save, quote and paste them.
#pragma once

#include "readers/reader.h"

extern const struct reader gprof_reader;

// Starts a line above a call graph that profkit made from stacks, whose counts
// are not calls.
#define GPROF_NO_CALLS "No calls were counted."
