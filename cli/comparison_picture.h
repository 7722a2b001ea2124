// A comparison as a flame graph, or as a page with its other views.
#pragma once

#include "cli/comparison.h"

// Once the sides are loaded, and before they are summed.
void comparison_prepare_picture(struct comparison *c);
void comparison_draw(const struct comparison *c,
		     const struct diff_summary *summary, FILE *out);
