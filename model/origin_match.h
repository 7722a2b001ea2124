// The evidence that a frame's code was linked from some object file.
#pragma once

#include "base/base.h"

// Weakest first. Of several files that hold a function, the linker took the one
// with the strongest match.
enum origin_match {
	MATCH_NONE,
	// It has a function of that name, but not of that size or at that
	// position.
	MATCH_NAME_ONLY,
	// A weak definition, such as a C++ template's, which others may hold
	// too.
	MATCH_WEAK,
	// An archive's member is linked only if nothing else defines its names.
	MATCH_MEMBER,
	MATCH_OBJECT,
};

// An enum origin_match for each frame of a profile.
typedef uint8_t origin_match_t;
