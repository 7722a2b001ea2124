// Tells the user's own functions from the system's and the toolchain's.
#pragma once

#include "model/profile.h"

enum code_kind {
	// Also code without a name in the user's own program or library.
	CODE_OWN,
	// The kernel, a runtime, a system's library or header, or a place
	// unknown.
	CODE_SYSTEM,
	// What only leads to main or to a thread's function, as _start does.
	CODE_ENTRY,
	// A runtime that keeps its CPU busy while it waits.
	CODE_OPENMP_SPIN,
	CODE_MPI_SPIN,
};

// An enum code_kind for each of the profile's functions, for the caller to
// free. It is judged by module, source file and name, as far as each is known.
// With lines and inlined frames loaded it is at its best: without them the
// templates of a library are known by their namespace alone.
// Given `weights`, by function, it tells only whether those that have any are
// CODE_OWN.
NEVER_NULL uint8_t *code_kinds_of(const struct profile *prof,
				  const uint64_t *weights);

static inline uint8_t *code_kinds(const struct profile *prof)
{
	return code_kinds_of(prof, NULL);
}

static inline enum code_kind frame_code_kind(const struct profile *prof,
					     const uint8_t *kinds,
					     uint32_t frame)
{
	return kinds[prof->frames.at[frame].function];
}

// A stack's innermost frame of own code, inlined or not; zero if it has none.
uint32_t innermost_own_frame(const struct profile *prof, const uint8_t *kinds,
			     uint32_t stack);
