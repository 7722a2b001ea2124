// One table of a perf report, which is of one event or one group of them.
#pragma once

#include "readers/report/chains.h"
#include "readers/report/columns.h"

struct report_figures {
	// In percent.
	double self, children;
	uint64_t samples, period;
};

struct perf_table {
	struct report_layout layout;
	// The names of the events; at least one, which may be zero.
	u32_vec events;
	// What the heading says, or zeros. "13K" is from 13000 up to 14000.
	uint64_t weight, samples, samples_step;
	// Its owners are the rows. These have one entry for each row, and for
	// each of its events.
	struct chains chains;
	u32_vec threads;
	VEC(struct report_figures) figures;
};

// Leaves an empty one, but for `chains.prof`.
void perf_table_clear(struct perf_table *table);
MUST_CHECK struct error *perf_table_add(struct perf_table *table, uint32_t run);
