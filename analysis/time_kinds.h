// The kinds of time that pictures tell apart by colour.
#pragma once

#include "analysis/captions.h"

enum time_kind {
	TIME_NAMED,
	TIME_KERNEL,
	TIME_HIDDEN_KERNEL,
	TIME_UNNAMED,
	TIME_RUNNABLE,
	TIME_BLOCKED,
	// These are in no row.
	TIME_FILTERED,
	TIME_UNSAMPLED,
	TIME_UNSEEN_WAIT,
	TIME_KIND_COUNT,
};

enum time_kind time_kind_of(const struct caption *caption, enum state state);
