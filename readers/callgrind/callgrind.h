// The format of callgrind and cachegrind, which other profilers write too.
#pragma once

#include "readers/reader.h"

extern const struct reader callgrind_reader;
