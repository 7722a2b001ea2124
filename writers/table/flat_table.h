// A tally as a table, for flat and inspect.
#pragma once

#include "analysis/tally.h"
#include "cli/keyed.h"
#include "cli/session.h"

extern const struct column flat_columns[];

// All zeros is an empty one.
struct flat_table {
	struct table_keys keys;
	bool totals;
	struct tally *tally;
	u32_vec order;
};

void flat_table_clear(struct flat_table *table);

// The three steps: what the options ask for and what that needs; the sums; the
// rows. `group_of_frame` may be null.
MUST_CHECK struct error *flat_table_plan(const struct options *opts,
					 struct flat_table *table_out,
					 struct needs *needs_out);
void flat_table_fill(struct flat_table *table, const struct session *session,
		     const str_id *group_of_frame);
void flat_table_print(const struct flat_table *table,
		      const struct options *opts, FILE *out);
