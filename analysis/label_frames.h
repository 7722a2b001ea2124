// Views in which what is known of a sample stands in its stack as a frame, for
// formats that know only stacks. Each is for the caller to free.
#pragma once

#include "analysis/keys.h"

// Each stack starts with the value of a key, such as its thread. Counted calls
// are left out.
struct profile *label_frames_root(const struct profile *base,
				  const struct keying *by, enum key key);
// Each stack that waits ends in a frame such as "[blocked in read]". The rows
// keep their indexes.
struct profile *label_frames_waits(const struct profile *base);
