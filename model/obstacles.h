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
	// To the timers of one process or thread.
	OBSTACLE_EMULATED,
	OBSTACLE_OWN_FILTER,
	OBSTACLE_TRACED,
	OBSTACLE_CONTAINED,
	OBSTACLE_NOT_PRELOADED,
	OBSTACLE_BARE_THREAD,
	OBSTACLE_ASLEEP,
	OBSTACLE_IO_URING,
	OBSTACLE_SHORT_LIVED,
	OBSTACLE_COUNT,
};

// On running time that has no stack: the obstacle that kept it from being
// sampled.
#define LABEL_UNSAMPLED "unsampled"

// The values of that label; null for an obstacle that is never one process's
// alone.
extern const char *const obstacle_labels[OBSTACLE_COUNT];
// OBSTACLE_NONE if no obstacle has that label.
enum obstacle obstacle_of_label(const char *label);
