// Turns thread-seconds into the run's own seconds.
//
// It follows the thread that each run began with. Where that waits for a known
// holder, the time goes to what the holder was doing meanwhile, and so on. Rows
// are matched by their time steps, and within one step in proportion.
#pragma once

#include "model/profile.h"

// A view in which the event's rows add up to the first threads' lifetimes. The
// base needs its callers, its runs and its finest timestamps.
struct profile *critical_path(const struct profile *base, uint32_t event);
