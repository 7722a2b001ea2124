// A comparison as a table.
#pragma once

#include "analysis/diff/diff.h"
#include "writers/table/keyed.h"

extern const struct column diff_columns[];

MUST_CHECK struct error *diff_table_keys(const struct table_request *request,
					 struct table_keys *keys_out);
void diff_table_print(const struct diff *diff, const struct table_keys *keys,
		      const struct table_request *request, FILE *out);
