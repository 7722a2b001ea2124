#include "load/needs.h"

#include "analysis/keys.h"

struct needs needs_of_keys(uint32_t keys)
{
	const bool runs = keys & KEY_BIT(KEY_RUN);

	return (struct needs){
		.detail = { .stacks = keys & KEY_BIT(KEY_UNWIND),
			    .runs = runs,
			    .runs_of_arcs = runs,
			    .pools_threads = !(keys & THREAD_KEYS) },
		.lines = keys & (KEY_BIT(KEY_LINE) | KEY_BIT(KEY_FILE) |
				 KEY_BIT(KEY_GROUP)),
		.addresses = keys & KEY_BIT(KEY_ADDRESS),
		.by_event = keys & KEY_BIT(KEY_EVENT),
		.by_time = keys & KEY_BIT(KEY_TIME),
		.objects = keys & (KEY_BIT(KEY_OBJECT) | KEY_BIT(KEY_GROUP)),
	};
}
void needs_add_keys(struct needs *needs, uint32_t keys)
{
	const struct needs more = needs_of_keys(keys);

	needs->detail.stacks |= more.detail.stacks;
	needs->detail.runs |= more.detail.runs;
	needs->detail.runs_of_arcs |= more.detail.runs_of_arcs;
	needs->detail.pools_threads &= more.detail.pools_threads;
	needs->lines |= more.lines;
	needs->addresses |= more.addresses;
	needs->objects |= more.objects;
}

struct needs needs_of_stream(uint64_t time_step_ns)
{
	return (struct needs){
		.detail = { .stacks = true,
			    .runs = true,
			    .runs_of_arcs = true,
			    .time_step_ns =
				    time_step_ns ?: USUAL_TIME_STEP_NS },
		.lines = true,
		.objects = true,
		.packages = true,
		.is_stream = true,
	};
}
