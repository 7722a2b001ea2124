// Weights that come with no more than the name of their unit.
#pragma once

#include "readers/folded/counts.h"

// Time that may have been spent on a CPU or not.
#define EVENT_TIME "time"

struct amounts {
	struct profile *prof;
	uint32_t run;
	// Zero for samples, and for numbers without a unit. Those are judged
	// together, as the counts of folded stacks are.
	uint32_t event;
	struct folded_counts counts;
	// What an amount of 1 weighs.
	double scale;
	// Of the amounts that are added next.
	enum state state;
};

struct amounts amounts_of(struct profile *prof, uint32_t run, struct span unit);
void amounts_clear(struct amounts *amounts);

// `samples` is zero where their number is unknown.
void amounts_add(struct amounts *amounts, uint32_t stack, str_id thread,
		 double amount, uint64_t samples);
// Only then are all rows in the profile.
void amounts_finish(const struct amounts *amounts);
