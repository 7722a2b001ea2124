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
// for the one with which it shares most functions. Where no namesake makes it
// ambiguous, a function may also have moved to another file, and a file to
// another folder.
void pairs_match(const struct tally *const tallies[SIDE_COUNT],
		 pair_vec *pairs_out);

// Makes threads of one name one thread, since ids differ in every run. It comes
// before a tally by thread that is to be matched.
void pairs_drop_thread_ids(struct profile *prof);
