// What the parts of gprof's report share.
#pragma once

#include "analysis/graph.h"
#include "writers/export/gprof.h"
#include "writers/table/printer.h"

// What the layout takes as a whole: a cycle, or a function that is in none.
struct gprof_unit {
	// `children` is the weight of its calls to other units.
	uint64_t self, children;
	// The calls from other units, and those from itself.
	uint64_t calls, inner_calls;
	// A function's counted calls of itself, which the flat profile leaves
	// out.
	uint64_t recursive_calls;
	// Its number in the call graph.
	uint32_t index;
	// A function's: where the end of its lines is in the report's `labels`.
	uint32_t label_len;
	size_t label_at;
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
	// Each function's name, cycle and index, which many lines repeat.
	struct buffer labels;
	// The nodes with entries, in the order of their names.
	u32_vec by_name;
	// The lines that are being put together. printf would take most of a
	// large report's time.
	struct buffer *text;
};

// These come after a blank, and are aligned to the right of so many columns.
static inline void put_count(const struct gprof_report *report, size_t width,
			     uint64_t count)
{
	buffer_putc(report->text, ' ');
	buffer_put_fixed(report->text, count, 0, width);
}

static inline void put_decimal(const struct gprof_report *report, size_t width,
			       double value, int places)
{
	buffer_putc(report->text, ' ');
	cell_put_decimal(report->text, value, places, width);
}

static inline void put_time(const struct gprof_report *report, size_t width,
			    double weight)
{
	put_decimal(report, width + (size_t)report->places - 2,
		    weight / report->scale, report->places);
}

// Writes out the report's text.
void gprof_flush(const struct gprof_report *report);

void gprof_write_flat(const struct gprof_report *report);
void gprof_write_source(const struct export_job *job,
			const struct gprof_part *part);
