#include "readers/script/event_name.h"

// The letters that end "cycles:uP" or "cpu/cycles/u"; "sched:sched_wakeup" has
// none.
static struct span modifiers_of(struct span event)
{
	size_t start = event.len;

	while (start && strchr("ukhpPGHSDIWe", event.at[start - 1]))
		start--;
	return span_after(event, start && strchr(":/", event.at[start - 1])
					 ? start
					 : event.len);
}

bool script_event_is_clock(struct span event)
{
	return span_starts(event, "cpu-clock") ||
	       span_starts(event, "task-clock");
}

bool script_event_excludes_kernel(struct span event)
{
	const struct span modifiers = modifiers_of(event);

	return span_find_last(modifiers, 'u') != SPAN_NOT_FOUND &&
	       span_find_last(modifiers, 'k') == SPAN_NOT_FOUND;
}

bool script_event_period_varies(struct span event)
{
	const size_t colon = span_find(event, ":");
	// perf takes every hit of a tracepoint, which is GROUP:NAME.
	const bool is_tracepoint =
		colon != SPAN_NOT_FOUND &&
		colon + 1 + modifiers_of(event).len < event.len &&
		!span_has(span_first(event, colon), "/");

	return !script_event_is_clock(event) && !is_tracepoint &&
	       !span_has(event, "period=");
}
