// Cuts stacks where their profile asks for it, as a heap profile does at its
// allocator.
#pragma once

#include "model/profile.h"

// Takes off each frame whose whole name matches `drop` and not `keep`, with all
// that it called. As in pprof, those before the first other frame of a stack
// stay. It is a step of loading, once frames have names. `keep` may be 0.
MUST_CHECK struct error *drop_frames(struct profile *prof, str_id drop,
				     str_id keep);
