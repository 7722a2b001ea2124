#include "analysis/time_kinds.h"

enum time_kind time_kind_of(const struct caption *caption, enum state state)
{
	if (state > STATE_RUNNING)
		return state == STATE_BLOCKED ? TIME_BLOCKED : TIME_RUNNABLE;
	if (caption->is_kernel)
		return caption->is_unnamed ? TIME_HIDDEN_KERNEL : TIME_KERNEL;
	return caption->is_unnamed ? TIME_UNNAMED : TIME_NAMED;
}
