#include "writers/page/kinds.h"

const struct time_kind_names time_kinds[TIME_KIND_COUNT] = {
	[TIME_NAMED] = { "named", "named code" },
	[TIME_KERNEL] = { "kernel", "kernel" },
	[TIME_HIDDEN_KERNEL] = { "hidden-kernel", "kernel, unattributed" },
	[TIME_UNNAMED] = { "unnamed", "unattributed" },
	[TIME_RUNNABLE] = { "runnable", "waiting for a CPU" },
	[TIME_BLOCKED] = { "blocked", "waiting, blocked" },
	[TIME_FILTERED] = { "filtered", "filtered out" },
	[TIME_UNSAMPLED] = { "unsampled", "unsampled CPU time" },
	[TIME_UNSEEN_WAIT] = { "unseen-wait", "waiting, not sampled" },
};

enum time_kind time_kind_of(const struct label *label, enum state state)
{
	if (state > STATE_RUNNING)
		return state == STATE_BLOCKED ? TIME_BLOCKED : TIME_RUNNABLE;
	if (label->is_kernel)
		return label->is_unnamed ? TIME_HIDDEN_KERNEL : TIME_KERNEL;
	return label->is_unnamed ? TIME_UNNAMED : TIME_NAMED;
}
