// The evidence that a frame's code was linked from some object file.
#pragma once

#include "base/base.h"

// Weakest first. Of several files that hold a function, the linker took the one
// with the strongest claim.
enum claim {
	CLAIM_NONE,
	// It has a function of that name, but not of that size or in that
	// place.
	CLAIM_MISFIT,
	// A weak definition, such as a C++ template's, which others may hold
	// too.
	CLAIM_WEAK,
	// An archive's member is linked only if nothing else defines its names.
	CLAIM_MEMBER,
	CLAIM_OBJECT,
};

// An enum claim for each frame of a profile.
typedef uint8_t claim_t;
