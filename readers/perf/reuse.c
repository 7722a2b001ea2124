#include "readers/perf/reuse.h"

void jit_reuse_clear(struct jit_reuse *reuse)
{
	vec_each (timeline, &reuse->timelines) {
		vec_clear(&timeline->loads);
		address_space_clear(&timeline->now);
	}
	table_clear(&reuse->timelines);
}

void jit_reuse_add(struct jit_reuse *reuse, const struct unwinder *unwinder,
		   uint32_t module)
{
	const struct jit_timeline key = { .module = module };
	struct jit_timeline *timeline =
		table_entry_before(&reuse->timelines, &key, loads);

	if (timeline->loads.len)
		return;
	unwinder->list_jit_reuse(unwinder->context, module, &timeline->loads);
	vec_sort_by(&timeline->loads, time_ns);
	reuse->next_ns = 0;
}

bool jit_reuse_advance(struct jit_reuse *reuse, uint64_t time_ns)
{
	bool changed = false;

	reuse->next_ns = UINT64_MAX;
	vec_each (timeline, &reuse->timelines)
		for (; timeline->next < timeline->loads.len; timeline->next++) {
			const struct jit_load *load =
				&timeline->loads.at[timeline->next];

			if (load->time_ns > time_ns) {
				reuse->next_ns =
					MIN(reuse->next_ns, load->time_ns);
				break;
			}
			address_space_map(&timeline->now, &load->mapping);
			changed = true;
		}
	return changed;
}

const struct mapping *jit_reuse_find(const struct jit_reuse *reuse,
				     uint32_t module, uint64_t run_addr)
{
	const struct jit_timeline key = { .module = module };
	const uint32_t index =
		table_find_before(&reuse->timelines, &key, loads);

	return index == TABLE_NONE
		       ? NULL
		       : address_space_find(&reuse->timelines.at[index].now,
					    run_addr);
}
