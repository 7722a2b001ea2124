// A round of polls: each thread is read through /proc, to see where it waits.
#pragma once

#include "record/tracker.h"

// With `last`, no idle thread is passed over.
void poll_threads(struct tracker *tracker, bool last);
