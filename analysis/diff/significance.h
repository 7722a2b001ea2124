// Whether two profiles differ by more than sampling error.
//
// Counts are whole numbers, held as doubles. Each test gives a two-sided
// p-value, and is exact wherever a normal curve would not do.
#pragma once

#include <stddef.h>

struct proportion {
	double hits, samples;
};

// Fisher's test that both were drawn with one share.
double p_same_share(struct proportion a, struct proportion b);

struct noisy_amount {
	// What each sample weighs is above zero.
	double hits, weight_each;
};

// The test that two Poisson counts stand for the same weight.
double p_same_amount(struct noisy_amount a, struct noisy_amount b);

// Holm's method: raises each p-value to allow for how many there are. The
// chance that any falls below a level by luck alone is then at most that level.
void p_allow_for_many(double *p_values, size_t count);
