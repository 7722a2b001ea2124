// What the options ask of a table.
#pragma once

#include "cli/options.h"
#include "writers/table/plan.h"

// Checks --format, --columns and --sort. main does so before a command runs.
MUST_CHECK struct error *grid_check_options(const struct column *columns,
					    const struct options *opts);

struct grid_request grid_request_of(const struct options *opts);
struct table_request table_request_of(const struct options *opts);

// grid_has_comments and grid_write, for what the options request.
bool grid_takes_comments(const struct options *opts);
void grid_print(const struct grid *grid, const struct options *opts, FILE *out);
