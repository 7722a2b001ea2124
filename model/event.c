// What an event measures, as far as its name and unit tell.
#include "model/profile.h"

const char *const measure_names[MEASURE_KINDS] = {
	[MEASURE_COUNT] = "count",
	[MEASURE_CPU_TIME] = "cpu-time",
	[MEASURE_ELAPSED_TIME] = "elapsed-time",
	[MEASURE_WAITING] = "waiting",
	[MEASURE_MEMORY] = "memory",
	[MEASURE_SWITCHES] = "count",
};

const char *const event_method_names[EVENT_METHODS] = {
	[EVENT_SAMPLED] = "sampled",
	[EVENT_EXACT] = "exact",
	[EVENT_ESTIMATED] = "estimated",
};

enum measure usual_measure(struct span name, struct span unit)
{
	static const struct {
		const char *prefix;
		enum measure measure;
	} kinds[] = {
		{ EVENT_WALL, MEASURE_ELAPSED_TIME },
		{ "cpu-clock", MEASURE_CPU_TIME },
		{ "task-clock", MEASURE_CPU_TIME },
		{ "offcpu-time", MEASURE_WAITING },
		{ "delay", MEASURE_WAITING },
		{ "contentions", MEASURE_WAITING },
		{ "alloc_", MEASURE_MEMORY },
		{ "inuse_", MEASURE_MEMORY },
		{ "sched:sched_switch", MEASURE_SWITCHES },
		{ "context-switches", MEASURE_SWITCHES },
		{ "cs:", MEASURE_SWITCHES },
	};

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (span_starts(name, kinds[i].prefix))
			return kinds[i].measure;
	if (span_is(name, "cs"))
		return MEASURE_SWITCHES;
	if (span_is(unit, "bytes"))
		return MEASURE_MEMORY;
	return span_is(unit, UNIT_NS) || span_is(name, EVENT_CPU)
		       ? MEASURE_CPU_TIME
		       : MEASURE_COUNT;
}
