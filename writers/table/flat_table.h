// A tally as a table, for flat and inspect.
#pragma once

#include "analysis/spread.h"

#include "writers/table/plan.h"

extern const struct column flat_columns[];

// All zeros is an empty one.
struct flat_table {
	struct table_request request;
	struct table_plan plan;

	struct tally *tally;
	u32_vec order;
	// For --across, the caller may set it to the profile before a selection
	// that kept every run and thread.
	const struct profile *whole;
	struct spreads spreads;
	// How many rows of start-up code are not in that order.
	size_t startup_rows;
};

void flat_table_clear(struct flat_table *table);

// The three steps: the query that the request makes; its answer; the rows.
MUST_CHECK struct error *flat_table_plan(const struct table_request *request,
					 struct flat_table *table_out,
					 struct query *query_out);
void flat_table_fill(struct flat_table *table, const struct profile *prof,
		     const struct query *query);
void flat_table_print(const struct flat_table *table, FILE *out);
