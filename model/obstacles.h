// Why the recorder could not sample running code in one way or the other. The
// numbers are stored as facts, so new ones come last.
#pragma once

#include "base/base.h"

enum obstacle {
	OBSTACLE_NONE,
	// To perf events.
	OBSTACLE_PARANOID,
	OBSTACLE_FILTER,
	OBSTACLE_LOCKED_MEMORY,
	OBSTACLE_DESCRIPTORS,
	OBSTACLE_NO_PERF,
	OBSTACLE_BAD_ATTRIBUTE,
	OBSTACLE_NOT_PERMITTED,
	// To CPU timers.
	OBSTACLE_RUNNING_ALREADY,
	OBSTACLE_STATIC,
	OBSTACLE_PRIVILEGED,
	OBSTACLE_FOREIGN_PROGRAM,
	OBSTACLE_OLD_KERNEL,
	OBSTACLE_NO_FOLDER,
	// To either: one that the list above does not have.
	OBSTACLE_OTHER,
	OBSTACLE_COUNT,
};

struct obstacle_words {
	// A clause, to follow "because".
	const char *cause;
	// A sentence.
	const char *fix;
};

// A number that this version does not know gives OBSTACLE_OTHER's.
const struct obstacle_words *obstacle_words(uint64_t obstacle);
