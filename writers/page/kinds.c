#include "writers/page/kinds.h"

const struct time_kind_names time_kinds[TIME_KIND_COUNT] = {
	[TIME_ROOT] = { "root", NULL },
	[TIME_OWN] = { "own", "own code" },
	[TIME_LIBRARY] = { "library", "libraries" },
	[TIME_KERNEL] = { "kernel", "kernel" },
	[TIME_HIDDEN_KERNEL] = { "hidden-kernel", "kernel, unattributed" },
	[TIME_UNNAMED] = { "unnamed", "unattributed" },
	[TIME_SPINNING] = { "spinning", "spinning in a runtime" },
	[TIME_RUNNABLE] = { "runnable", "waiting for a CPU" },
	[TIME_BLOCKED] = { "blocked", "waiting, blocked" },
	[TIME_UNSAMPLED] = { "unsampled", "unsampled CPU time" },
	[TIME_UNSEEN_WAIT] = { "unseen-wait", "waiting, not sampled" },
};
