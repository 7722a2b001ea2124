// What `perf script` prints, in its usual selections of fields.
#pragma once

#include "readers/reader.h"

extern const struct reader script_reader;
