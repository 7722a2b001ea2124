// Reads a recording's records and puts them in time order, on a thread of its
// own. What comes out does not depend on how the two threads are scheduled.
#pragma once

#include "readers/perf/replay.h"

// Replays everything after the header, on the calling thread. The header learns
// what a pipe says about itself, and what was damaged.
MUST_CHECK struct error *feed_replay(struct replay *replay,
				     const struct reading *reading,
				     struct header *header, struct source *src);
