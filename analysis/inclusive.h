// What a tally takes from a producer that measures calls: their weight with
// their callees, and the time that measuring them added.
#pragma once

#include "analysis/tally.h"

// Whether each entry is one whole function, or one in some context.
bool tally_keeps_functions_whole(const struct tally *tally);

// Gives the entries the totals that the input states, where they hold.
void tally_take_inclusive(struct tally *tally);

// Sets `overhead`, and widens the entries' bounds to allow for it.
void tally_allow_for_overhead(struct tally *tally);
