// What a page calls each kind of time.
#pragma once

#include "analysis/picture_functions.h"

struct time_kind_names {
	// Its class in flame.css, and its words in a legend or null.
	const char *css, *legend;
};

extern const struct time_kind_names time_kinds[TIME_KIND_COUNT];
