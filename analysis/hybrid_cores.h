// A hybrid processor counts one event on each kind of core, and perf calls them
// cpu_core/cycles/u and cpu_atom/cycles/u. Only together are they the run.
#pragma once

#include "model/profile.h"

// Moves the samples of such events to one, cycles:u. `asked` has the events
// that the user named; if one of them is one kind of core's, nothing changes.
void hybrid_cores_join(struct profile *prof, const text_vec *asked);
