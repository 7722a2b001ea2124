// What to tell a user of an obstacle to recording, and the way around it.
#pragma once

#include "base/error.h"
#include "model/obstacles.h"

struct obstacle_words {
	// A clause, to follow "because".
	const char *cause;
	// A sentence; null if only the other method helps.
	const char *fix;
};

// A number that this version does not know gives OBSTACLE_OTHER's.
const struct obstacle_words *obstacle_words(uint64_t obstacle);
// For a method that was asked for. OBSTACLE_OTHER's cause is taken from errno.
NEVER_NULL struct error *obstacle_error(const char *method,
					enum obstacle obstacle);
// For a running process whose state may not be read.
NEVER_NULL struct error *obstacle_to_watching(int pid, bool is_for_yama);
