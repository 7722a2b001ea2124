#include "model/waits.h"

const char *const wait_kind_names[WAIT_KIND_COUNT] = {
	[WAIT_LOCK] = "lock",	  [WAIT_THREAD] = "thread",
	[WAIT_CHILD] = "child",	  [WAIT_FILE] = "file",
	[WAIT_PEER] = "peer",	  [WAIT_CONDITION] = "condition",
	[WAIT_PIPE] = "pipe",	  [WAIT_CLIENT] = "client",
	[WAIT_TIMER] = "timer",	  [WAIT_EVENT] = "event",
	[WAIT_PARKED] = "parked",
};

enum wait_kind context_wait_kind(const struct profile *prof,
				 const struct context *context)
{
	const int kind = SPAN_INDEX(
		span_of(context_label(prof, context, LABEL_WAIT_KIND)),
		wait_kind_names);

	return (enum wait_kind)MAX(kind, WAIT_UNKNOWN);
}
