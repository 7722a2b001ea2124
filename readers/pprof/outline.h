// The format has no magic number, so a profile is told by its outermost fields.
#pragma once

#include "base/span.h"

struct pprof_outline {
	// The whole fields that the bytes begin with, and where they end.
	size_t fields, end;
	// Whether what follows them, if anything, is the start of another.
	bool is_sound;
};

struct pprof_outline pprof_outline(struct span bytes);
