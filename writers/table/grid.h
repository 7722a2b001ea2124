// Tables on their way out, as text, tsv, csv or json.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "cli/options.h"

struct column {
	const char *name, *help;
	bool is_text;
};

enum cell_kind {
	CELL_UNKNOWN,
	CELL_INTEGER,
	CELL_DECIMAL,
	CELL_TEXT,
};

struct cell {
	enum cell_kind kind;
	// The digits that a decimal has after its point.
	int places;
	// A number that is a position, such as a time, sorts from the least.
	bool ascends;
	union {
		uint64_t integer;
		double decimal;
		const char *text;
	};
};

#define NO_CELL ((struct cell){ .kind = CELL_UNKNOWN })

static inline struct cell cell_integer(uint64_t value)
{
	return (struct cell){ .kind = CELL_INTEGER, .integer = value };
}

static inline struct cell cell_decimal(double value, int places)
{
	return (struct cell){ CELL_DECIMAL, places, .decimal = value };
}

// From a share of 0 to 1.
static inline struct cell cell_percent(double share)
{
	return cell_decimal(100 * share, 2);
}

// Null and empty text are unknown.
static inline struct cell cell_text(const char *text)
{
	return text && *text ? (struct cell){ .kind = CELL_TEXT, .text = text }
			     : NO_CELL;
}

// With as many places as one sample of that event needs: at least three.
struct cell cell_seconds(uint64_t weight_ns, uint64_t event_weight_ns,
			 uint64_t event_samples);

struct grid {
	// The list ends with a null name.
	const struct column *columns;
	// The columns to show, joined by commas, unless --columns names others.
	const char *usual_columns;
	size_t rows;
	// A cell's text may lie in `scratch`. Two threads may ask at once.
	struct cell (*cell)(const void *context, size_t row, uint32_t column,
			    struct buffer *scratch);
	const void *context;
	// May be null. In text, the comment to put above a row, or null for
	// none.
	const char *(*heading)(const void *context, size_t row,
			       struct buffer *scratch);
	// May be null. Told of a row a little before its cells are asked for,
	// so that it can have them fetched from memory.
	void (*expect)(const void *context, size_t row);
};

enum grid_format {
	GRID_TEXT,
	GRID_TSV,
	GRID_CSV,
	GRID_JSON,
};

// Checks --format, --columns and --sort. main does so before a command runs.
MUST_CHECK struct error *grid_check_options(const struct column *columns,
					    const struct options *opts);
enum grid_format grid_format(const struct options *opts);
// Whether `#` lines may go with the rows: it is text, and -H was not given.
bool grid_takes_comments(const struct options *opts);
// A bit for each column that --columns or --sort names.
uint64_t grid_named_columns(const struct column *columns,
			    const struct options *opts);

// The index of the column with that name, or -1.
int grid_find_column(const struct column *columns, struct span name);

// Prints the rows in their order or that of --sort, as the options say.
void grid_print(const struct grid *grid, const struct options *opts, FILE *out);
