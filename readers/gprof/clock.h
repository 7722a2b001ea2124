// Recovers samples from a report's rounded times, and weighs its percentages.
#pragma once

#include "model/profile.h"
#include "readers/gprof/listing.h"

// How a report's times become costs.
struct clock {
	// Its event, its period and whether it is uncounted.
	struct context context;
	// What a printed 1.00 weighs.
	double weight_per_unit;
	// One sample, as times are printed; 0 if that is unknown.
	double period;
	// What 1% stands for, where percentages are finer than times; or 0.
	double per_percent;
};

// `times` is the listing whose times are used. `other` is the report's second
// listing, or null. Leaves the rate and the sum of the shares in the facts.
struct clock gprof_clock(struct profile *prof, const struct document *doc,
			 const struct listing *times,
			 const struct listing *other, struct facts *facts);
struct cost gprof_cost(const struct clock *clock,
		       const struct listed *function);
