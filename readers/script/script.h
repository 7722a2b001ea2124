// What `perf script` prints, in its usual selections of fields.
#pragma once

#include "readers/reader.h"

extern const struct reader script_reader;
// The same without times and events. A table whose last column looks like hex
// passes for it, so it is tried after the formats that have such tables.
extern const struct reader bare_script_reader;
