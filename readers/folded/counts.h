// The numbers of folded stacks. The format does not say what they count, so
// that is told from all of them together.
#pragma once

#include "model/profile.h"

// Fractional counts are scaled alike in every file, so that files add up.
#define MILLION UINT64_C(1000000)
#define UNIT_MILLIONTHS "millionths"
// Nanoseconds, cycles or bytes: the file does not say.
#define UNIT_UNKNOWN "units"

struct folded_count {
	uint64_t whole, millionths;
};

// All zeros is an empty one.
struct folded_counts {
	TABLE(struct counted_stack) stacks;
	// Of the counts that are added next.
	str_id thread;
	bool has_fractions;
	// What divides every line's count.
	uint64_t sum, divisor;
	// The lines that count anything, and those whose count is too small to
	// be a sum of periods.
	uint64_t lines, small_lines;
};

struct folded_count folded_count_of(double value);
bool folded_parse_count(struct span word, struct folded_count *count_out);

void folded_counts_clear(struct folded_counts *counts);
// Adds one line's count.
void folded_counts_add(struct folded_counts *counts, uint32_t stack,
		       struct folded_count count);
void folded_counts_to_rows(const struct folded_counts *counts,
			   struct profile *prof, uint32_t run);
