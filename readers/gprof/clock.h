// Recovers samples from a report's rounded times, and weighs its percentages.
#pragma once

#include "model/profile.h"
#include "readers/gprof/listing.h"

// What a rounded number may have been.
struct bounds {
	double low, high;
};

// How a report's times become costs.
struct report_clock {
	// Its event, its period and whether it is uncounted.
	struct context context;
	// What a printed 1.00 weighs.
	double weight_per_unit;
	// One sample, as times are printed; 0 if that is unknown.
	double period;
	// The time that the percentages are shares of. It is empty where the
	// rows disagree about it.
	struct bounds total;
	// What 1% stands for, going by the cumulative column; or 0.
	double per_percent;
	// Whether the cumulative column is the sum of the rows above.
	bool is_gapless;
	// What the rows so far have been given.
	uint64_t half_samples;
};

// `times` is the listing whose times are used. `other` is the report's second
// listing, or null. Leaves the rate and the sum of the shares in the facts.
struct report_clock gprof_clock(struct profile *prof,
				const struct report_text *doc,
				const struct report_table *times,
				const struct report_table *other,
				struct facts *facts);
// To be called for each function of `times`, in order.
struct cost gprof_cost(struct report_clock *clock,
		       const struct report_function *function);
