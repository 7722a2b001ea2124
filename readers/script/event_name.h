// What an event's name tells, which is all that perf script's text says of it.
#pragma once

#include "base/span.h"

bool script_event_is_clock(struct span event);
bool script_event_excludes_kernel(struct span event);
// Whether its samples may differ in weight, as they do when perf keeps a
// counted event at a frequency. The name may be empty.
bool script_event_period_varies(struct span event);
