// Rewrites stacks with the callers that they lack, where the code shows them.
#pragma once

#include "base/together.h"
#include "symbolize/state.h"

// Null if the profile has no stacks that a binary could explain. Otherwise
// it must be given to put_back_callers before it is freed.
struct restorer *restorer_new(struct symbolizer *sym);
void restorer_free(struct restorer *restorer);
DEFINE_AUTO(struct restorer, restorer_free)

// The code is searched on a second thread, while a task runs that may give the
// locations their frames, but adds no location and changes no stack or row.
void put_back_callers(struct restorer *restorer, struct task meanwhile);
// Marks where callers may still be missing, once all locations have frames.
void mark_lost_callers(const struct restorer *restorer);
