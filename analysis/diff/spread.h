// Whether two sets of measurements differ by more than their own spread.
#pragma once

#include <stddef.h>

// How far a figure moved from one set to the other.
struct shift {
	// The first set's mean, and the second's less that.
	double base, size;
	// Its standard error, and that error's degrees of freedom.
	double error, freedom;
};

// How many of a set's highest values, and of its lowest, count for no more than
// the next one in. It is zero unless both sets can spare them.
size_t spread_trimmed(size_t count, size_t other_count);

// Yuen's test: the second set's trimmed mean less the first's. `values` holds
// one set after the other, three values or more in all, and is reordered. No
// set is believed to have a standard deviation under `least_deviation`.
struct shift spread_shift(double *values, size_t first, size_t second,
			  double least_deviation);

// What the error and its freedom would be with `count` values in each set.
struct shift spread_foresee(struct shift shift, size_t first, size_t second,
			    size_t count);

// The chance that Student's t lies further from zero than this. `freedom` is
// infinite for the normal curve.
double student_p(double t, double freedom);
// The t that has that chance.
double student_t(double p, double freedom);
