// A round of looks at the threads through /proc, to catch where they wait.
#pragma once

#include "record/tracker.h"

// With `last`, no idle thread is passed over.
void look_at_threads(struct tracker *tracker, bool last);
