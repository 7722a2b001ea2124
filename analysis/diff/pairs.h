// Matches the entries of two tallies, whose programs may have been rebuilt.
#pragma once

#include "analysis/tally.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT,
};

extern const char *const side_names[SIDE_COUNT];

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

// The keys whose values hold the id of a thread or a process.
#define KEYS_WITH_IDS \
	(KEY_BIT(KEY_THREAD) | KEY_BIT(KEY_PROCESS) | KEY_BIT(KEY_HOLDER))

// A view in which threads or processes of one name are one, since ids differ in
// every run. A tally by those keys needs it to be matched. The caller frees it.
struct profile *pairs_drop_ids(const struct profile *base);
