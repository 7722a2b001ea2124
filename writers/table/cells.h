// A tally's costs as cells and words, unknown where the event cannot tell.
#pragma once

#include "analysis/tally.h"
#include "writers/table/keyed.h"

struct cell samples_cell(const struct tally *tally, uint32_t event,
			 const struct cost *cost);
struct cell seconds_cell(const struct tally *tally, uint32_t event,
			 const struct cost *cost);
struct cell percent_cell(const struct tally *tally, uint32_t event,
			 const struct cost *cost);
// None were counted where code was built without -pg, so zero is unknown.
struct cell calls_cell(const struct cost *cost);
struct cell key_cell(const struct tally *tally, const struct tally_entry *entry,
		     enum key key, struct buffer *scratch);
// "measured" or "estimated".
struct cell basis_cell(const struct tally *tally);

// Such as "200 samples of cpu, 2.00 s, 5 calls", for the caller to free.
char *describe_event(const struct tally *tally, uint32_t event);
// What a reader must know about totals that were not measured; else null.
const char *totals_caveat(const struct tally *tally);
// Both of those above a table of totals, or the caveat as a remark where the
// table takes no comments.
void print_totals_heading(const struct tally *tally,
			  const struct table_request *request, FILE *out);
