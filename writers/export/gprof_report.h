// What the parts of gprof's report share.
#pragma once

#include "analysis/graph.h"
#include "writers/export/gprof.h"

// What the layout takes as a whole: a cycle, or a function that is in none.
struct gprof_unit {
	// `children` is the weight of its calls to other units.
	uint64_t self, children;
	// The calls from other units, and those from itself.
	uint64_t calls, inner_calls;
	// Its number in the call graph.
	uint32_t index;
	// A cycle's.
	u32_vec members;
};

struct gprof_report {
	const struct export_job *job;
	FILE *out;
	struct graph graph;
	// Indexed by node, and by a cycle's number.
	struct gprof_unit *functions, *cycles;
	// The weight in one of the printed units, and the decimals of those.
	double scale;
	int places;
	const struct gprof_style *style;
	// By node: whether the call graph has its entry.
	bool *has_entry;
};

static inline void put_time(const struct gprof_report *report, int width,
			    double weight)
{
	fprintf(report->out, " %*.*f", width + report->places - 2,
		report->places, weight / report->scale);
}

void gprof_write_flat(const struct gprof_report *report);
void gprof_write_source(const struct export_job *job,
			const struct gprof_part *part);
