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
		.by_time = keys & KEY_BIT(KEY_TIME),
		.objects = keys & (KEY_BIT(KEY_OBJECT) | KEY_BIT(KEY_GROUP)),
	};
}
