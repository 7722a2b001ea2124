// How long single calls took. A row of counted calls holds this as a label, so
// whatever carries labels carries it.
#pragma once

#include "model/labels.h"

// "LEAST/MOST/BEGAN/NS:CALLS/NS:CALLS...", all in nanoseconds.
#define LABEL_CALL_LENGTHS "call_lengths"

// The function that has the recorder's own time in counting and timing calls.
#define CALL_HOOKS_NAME "[call-hooks]"

// So many calls took about that long.
struct length_bin {
	uint64_t ns, calls;
};

// All zeros is "none was timed".
struct call_lengths {
	// A call that never returned is counted in its row, but not here.
	uint64_t calls;
	uint64_t least_ns, most_ns;
	// When the slowest began, since the start of its run.
	uint64_t slowest_at_ns;
	// The shortest first.
	VEC(struct length_bin) bins;
};

void call_lengths_clear(struct call_lengths *lengths);
void call_lengths_add(struct call_lengths *sum,
		      const struct call_lengths *part);
// Adds those of a row. False if it has none, or the label makes no sense.
bool call_lengths_add_row(struct call_lengths *sum, const struct profile *prof,
			  const struct row *row);
// The label's value; zero if no call was timed.
str_id call_lengths_label(struct profile *prof,
			  const struct call_lengths *lengths);
// The length that this share of the calls, from 0 to 1, did not exceed.
uint64_t call_lengths_quantile(const struct call_lengths *lengths,
			       double share);
