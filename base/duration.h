// Lengths of time as people and `time` write them.
#pragma once

#include "base/span.h"

// Seconds alone ("8.2"), amounts with units from h down to ns ("250ms",
// "1m31s"), or a clock's reading ("1:31", "1:02:03.5"). A decimal comma will
// do.
bool duration_parse(struct span text, uint64_t *ns_out);
