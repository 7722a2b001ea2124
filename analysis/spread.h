// How each entry of a tally is spread over the values of one more key, such as
// the ranks of a parallel job.
#pragma once

#include "analysis/tally.h"

// In the event's unit. A value under which the entry is absent counts as zero.
struct spread {
	uint64_t least, mean, most;
	// The most over the mean.
	double imbalance;
	// The finer tally's entry that has the most, or null if that is zero.
	const struct tally_entry *heaviest;
	size_t present;
};

// All zeros is an empty one.
struct spreads {
	// By the tally's keys and the one more.
	struct tally *finer;
	// Indexed like the tally's entries; null if they cannot be told.
	struct spread *of_entry;
	// How many values the key has.
	size_t values;
};

// The key is a context's. It is totals that are spread if `of_totals`, and else
// self costs. The runs, processes or threads are those of `whole`, of which the
// tally's profile is a view: one that has nothing left there counts as zero.
struct spreads spreads_of(struct tally *tally, const struct profile *whole,
			  enum key key, bool of_totals);
void spreads_clear(struct spreads *spreads);
