// What a program's file tells of whether timers can sample it safely. The
// recorder asks this of the command, and the preloaded library of its children,
// so it uses no C library.
#pragma once

#include <stdint.h>

#include "model/obstacles.h"

// What keeps the library out of the program. Of a script, it is the
// interpreter that must be able to load it.
enum obstacle program_obstacle(const char *path);

// Whether the library must not even be offered, since a loader would complain.
static inline bool obstacle_bars_library(enum obstacle obstacle)
{
	return obstacle == OBSTACLE_FOREIGN_PROGRAM ||
	       obstacle == OBSTACLE_EMULATED;
}

// System calls that a program's own code makes, where the library cannot see
// them coming.
enum own_call {
	// seccomp or prctl.
	OWN_CALL_FILTER = 1 << 0,
	OWN_CALL_IO_URING = 1 << 1,
	OWN_CALLS = OWN_CALL_FILTER | OWN_CALL_IO_URING,
};

// Each is a hash of a file's identity, with its answer in the lowest bits.
struct program_cache {
	_Atomic uint64_t answers[256];
};

// Bits of enum own_call. A file is read through the buffer, and only once.
unsigned program_own_calls(const char *path, struct program_cache *cache,
			   void *buffer, size_t buffer_bytes);
// Whether the cache shows, without a look inside, that nothing bars the
// library.
bool program_is_known_to_fit(const char *path, struct program_cache *cache);
