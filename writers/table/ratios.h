// Instructions per cycle and miss rates, where a profile has the pair of
// events.
#pragma once

#include <stdio.h>

#include "analysis/events.h"

// As comments. `left_out` is as in struct query.
void ratios_print(const struct profile *prof, double left_out, FILE *out);

// If the event is one of such a pair, gives the pair: first the one that is
// divided. `events` is from events_summarize.
void ratios_find_pair(const struct profile *prof,
		      const struct event_summary *events, uint32_t event,
		      uint32_t pair_out[2]);
// What the ratio of two events is called, or null.
const char *ratios_words(const struct profile *prof, const uint32_t pair[2]);
