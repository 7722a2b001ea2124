#include "analysis/query.h"

struct query query_of_stream(uint64_t time_step_ns)
{
	return (struct query){
		.by.keys = KEY_BIT(KEY_LINE) | KEY_BIT(KEY_OBJECT) |
			   KEY_BIT(KEY_THREAD) | KEY_BIT(KEY_RUN) |
			   KEY_BIT(KEY_EVENT),
		.totals = true,
		.detail = { .time_step_ns = time_step_ns ?: USUAL_TIME_STEP_NS,
			    .packages = true,
			    .is_stream = true },
	};
}

struct detail query_detail(const struct query *query)
{
	const uint32_t needs = keys_needs(query->by.keys);
	const bool is_audited = query->is_audited;
	struct detail detail = query->detail;

	detail.stacks |=
		needs & KEY_NEEDS_STACKS || query->totals || is_audited;
	detail.bounds |= query->total_bounds;
	detail.runs_of_arcs |= keying_has(&query->by, KEY_RUN);
	detail.runs |= detail.runs_of_arcs || is_audited;
	detail.merges_threads = !(needs & KEY_NEEDS_THREADS) && !is_audited;
	detail.merges_unnamed &= !(needs & KEY_NEEDS_UNNAMED) && !is_audited;
	detail.addresses |= keying_has(&query->by, KEY_ADDRESS);
	detail.objects |= (needs & KEY_NEEDS_OBJECTS) != 0;
	detail.lines |= needs & KEY_NEEDS_LINES || detail.inlines;
	detail.only_sampled_lines = is_audited && !detail.lines;
	detail.skips_system_lines =
		detail.only_sampled_lines && !detail.objects;
	detail.lines |= is_audited;
	detail.packages |= is_audited;
	return detail;
}
