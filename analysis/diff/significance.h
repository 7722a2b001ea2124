// Whether two profiles differ by more than sampling error.
//
// Counts are whole numbers, held as doubles. Each test gives a two-sided
// p-value, and is exact wherever a normal curve would not do.
#pragma once

#include "model/profile.h"

// The chance that a comparison calls anything a change when nothing changed.
#define DIFF_LEVEL 0.05

struct proportion {
	double hits, samples;
};

// For a part of a whole, which must have samples and weight.
struct proportion proportion_of(double weight, const struct cost *whole);

// Fisher's test that both were drawn with one share.
double p_same_share(struct proportion a, struct proportion b);

struct noisy_amount {
	// What each sample weighs is above zero.
	double hits, weight_each;
};

// Its samples weigh as those of `own` do or, without any, as the whole's.
struct noisy_amount noisy_amount_of(double weight, const struct cost *own,
				    const struct cost *whole);

// The test that two Poisson counts stand for the same weight.
double p_same_amount(struct noisy_amount a, struct noisy_amount b);

// Holm's method: raises each p-value to allow for how many there are. The
// chance that any falls below a level by luck alone is then at most that level.
void p_allow_for_many(double *p_values, size_t count);
