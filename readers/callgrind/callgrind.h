// The format of callgrind and cachegrind, which other profilers write too.
#pragma once

#include "readers/reader.h"

extern const struct reader callgrind_reader;

// profkit writes this after the lines of a function in a cycle, which add up to
// more than its total.
#define CALLGRIND_TOTAL "# total: "
