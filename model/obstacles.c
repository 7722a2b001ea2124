#include "model/obstacles.h"

const char *const obstacle_labels[OBSTACLE_COUNT] = {
	[OBSTACLE_STATIC] = "static",
	[OBSTACLE_PRIVILEGED] = "set-user-id",
	[OBSTACLE_FOREIGN_PROGRAM] = "other-processor",
	[OBSTACLE_EMULATED] = "emulated",
	[OBSTACLE_OWN_FILTER] = "seccomp",
	[OBSTACLE_TRACED] = "traced",
	[OBSTACLE_CONTAINED] = "contained",
	[OBSTACLE_NOT_PRELOADED] = "not-preloaded",
	[OBSTACLE_BARE_THREAD] = "bare-thread",
	[OBSTACLE_ASLEEP] = "unsafe",
	[OBSTACLE_IO_URING] = "io_uring",
	[OBSTACLE_SHORT_LIVED] = "short-lived",
};

enum obstacle obstacle_of_label(const char *label)
{
	for (enum obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
		if (obstacle_labels[obstacle] &&
		    !strcmp(label, obstacle_labels[obstacle]))
			return obstacle;
	return OBSTACLE_NONE;
}
