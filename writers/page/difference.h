// A comparison as a flame graph, or as a page with that and its table.
#pragma once

#include <stdio.h>

#include "writers/diff_summary.h"

// One way to compare the two sides.
struct difference_view {
	// It has been ranked, and its sides have their stacks. Null if there is
	// no such view.
	const struct diff *diff;
	const struct diff_summary *summary;
};

struct difference_job {
	// The first index is 1 for own code, and the second for the costs that
	// were not asked for: with callees, or else without. A flame graph
	// alone has only the first view.
	struct difference_view views[2][2];
	// What each side is called.
	const char *names[SIDE_COUNT];
	// What the audit says against either side.
	text_vec alarms;
	FILE *out;
};

void difference_write_svg(const struct difference_job *job);
void difference_write_html(const struct difference_job *job);
