// Matches the entries of two tallies, whose programs may have been rebuilt.
#pragma once

#include "analysis/tally.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT,
};

struct pair {
	// Null on a side that has nothing of it.
	const struct tally_entry *entry[SIDE_COUNT];
};

typedef VEC(struct pair) pair_vec;

// Appends each entry that holds anything, once. The tallies have the same keys.
//
// Entries match by their keys' text. A module that only one side has is taken
// for the one with which it shares most functions. Where no other of its name
// makes it ambiguous, a function may also have moved to another file, and a
// file to another folder.
void pairs_match(const struct tally *const tallies[SIDE_COUNT],
		 pair_vec *pairs_out);

// A view in which threads of one name are one thread, since ids differ in every
// run, for a tally by thread that is to be matched. The caller frees it.
struct profile *pairs_drop_thread_ids(const struct profile *base);
