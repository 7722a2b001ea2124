#include "readers/amounts.h"

static double ns_in(struct span unit)
{
	static const struct {
		const char *names[3];
		double ns;
	} units[] = {
		{ { "ns", "nsec", "nanoseconds" }, 1 },
		{ { "us", "usec", "microseconds" }, 1e3 },
		{ { "\u00b5s", "\u03bcs", "usecs" }, 1e3 },
		{ { "ms", "msec", "milliseconds" }, 1e6 },
		{ { "s", "sec", "seconds" }, 1e9 },
	};

	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (SPAN_INDEX(unit, units[i].names) >= 0)
			return units[i].ns;
	return 0;
}

struct amounts amounts_of(struct profile *prof, uint32_t run, struct span unit)
{
	static const char *const plain[] = { "", "none", "sample",
					     EVENT_SAMPLES, UNIT_UNKNOWN };

	unit = span_cut(&unit, '\0');

	struct amounts amounts = { prof, run, .scale = MAX(ns_in(unit), 1) };

	if (ns_in(unit) > 0) {
		amounts.event = profile_event(prof, span_of(EVENT_TIME),
					      span_of(UNIT_NS));
		prof->events.at[amounts.event].measure = MEASURE_ELAPSED_TIME;
	} else if (SPAN_INDEX(unit, plain) < 0) {
		amounts.event = profile_event(
			prof, unit,
			span_is(unit, "bytes") ? unit : span_of(UNIT_COUNT));
	}
	return amounts;
}

void amounts_clear(struct amounts *amounts)
{
	folded_counts_clear(&amounts->counts);
}

void amounts_add(struct amounts *amounts, uint32_t stack, str_id thread,
		 double amount, uint64_t samples)
{
	struct profile *prof = amounts->prof;
	const struct context context = {
		.event = amounts->event,
		.run = profile_kept_run(prof, amounts->run),
		.thread = thread,
		.state = amounts->state,
		.unwind = UNWIND_UNJUDGED,
		.uncounted = !samples,
	};
	const struct cost cost = { samples, .weight = round_to_u64(
						    amount * amounts->scale) };

	if (!amounts->event) {
		amounts->counts.thread = thread;
		folded_counts_add(&amounts->counts, stack,
				  folded_count_of(amount));
	} else if (cost.weight) {
		profile_add(prof,
			    &(struct row){ TIME_UNKNOWN, stack,
					   profile_context(prof, &context),
					   cost });
		fact_add(profile_facts(prof, amounts->run), FACT_SAMPLES,
			 samples);
	}
}

void amounts_finish(const struct amounts *amounts)
{
	if (amounts->counts.stacks.len)
		folded_counts_to_rows(&amounts->counts, amounts->prof,
				      amounts->run);
}
