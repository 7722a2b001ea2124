// A comparison as a flame graph, or as a page with that and its table.
#pragma once

#include <stdio.h>

#include "writers/diff_summary.h"

struct difference_job {
	// It has been ranked, and its sides have their stacks.
	const struct diff *diff;
	const struct diff_summary *summary;
	// What each side is called.
	const char *names[SIDE_COUNT];
	// What the audit says against either side.
	text_vec alarms;
	FILE *out;
};

void difference_write_svg(const struct difference_job *job);
void difference_write_html(const struct difference_job *job);
