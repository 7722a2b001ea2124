// Tables on their way out, as text, tsv, csv, json or Markdown.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "writers/sheet.h"

// The blanks between two columns of text.
#define COLUMN_GAP ((size_t)2)
// In a file, a longer text pushes its row's later cells along, not every row's.
#define WIDEST_PADDING ((size_t)32)

// What a column shows, where that means the same in every table.
enum column_shows {
	// Its table knows it by its `id`.
	SHOWS_OWN,
	// A key, whose `id` is an enum key. In a command's list, one entry
	// stands for them all.
	SHOWS_KEY,
	SHOWS_BASIS,
	SHOWS_RATIO,
	SHOWS_RATIO_LOW,
	SHOWS_RATIO_HIGH,
	// From here on they are of one event, which a suffix may name.
	SHOWS_SAMPLES,
	SHOWS_WEIGHT,
	SHOWS_SECONDS,
	SHOWS_PERCENT,
	SHOWS_LOW,
	SHOWS_HIGH,
	SHOWS_CALLS,
	SHOWS_PER_CALL,
	// The row's share of its function.
	SHOWS_PART,
};

struct column {
	const char *name, *help;
	enum column_shows shows;
	uint32_t id;
	// The index of its event among the query's, or which of a pair it is.
	uint32_t which;
	// It counts callees too.
	bool is_total;
	bool is_text, names_functions;
};

static inline bool column_is_ratio(const struct column *column)
{
	return column->shows >= SHOWS_RATIO &&
	       column->shows <= SHOWS_RATIO_HIGH;
}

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
	// It stands in a column of functions, but names something else.
	bool is_no_function;
	// The characters, all ASCII, that a tree puts before a name.
	uint16_t indent;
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
	// The columns to show, joined by commas, unless the request names
	// others.
	const char *usual_columns;
	size_t rows;
	// A cell's text may lie in `scratch`. Two threads may ask at once.
	struct cell (*cell)(const void *context, size_t row,
			    const struct column *column,
			    struct buffer *scratch);
	const void *context;
	// May be null. In text, the comment to put above a row, or null for
	// none.
	const char *(*heading)(const void *context, size_t row,
			       struct buffer *scratch);
	// May be null. Told of a row a little before its cells are asked for,
	// so that it can have them fetched from memory.
	void (*expect)(const void *context, size_t row);
	// Where names are shortened, even those that fit are made plain.
	bool has_plain_names;

	// The rest is for a screen. The usual columns that a narrow one can do
	// without, in the order to drop them: lists, parted by blanks.
	const char *spare_columns;
	// May be null.
	enum tone (*tone)(const void *context, size_t row);
	// The rows were chosen to fit its room.
	bool is_fitted;
	// It goes on from a table with the same columns, so it needs no header.
	bool is_continued;
};

enum grid_format {
	GRID_TEXT,
	GRID_TSV,
	GRID_CSV,
	GRID_JSON,
	GRID_MARKDOWN,
};

// How a table is to be shown. All zeros is the usual columns as text.
struct grid_request {
	enum grid_format format;
	// Names of the grid's columns, joined by commas; null for the usual
	// ones, and for the rows' own order.
	const char *columns, *sort;
	// The most rows, or zero for all.
	uint64_t limit;
	bool rows_only;
	// No row is to be left out to save the reader's time.
	bool all;
	// Null unless it goes to a screen. A person reads that, so a cell may
	// hold blanks, and what they would scroll past may be left out.
	struct sheet *sheet;
	// Functions' names are shortened to suit a line of so many characters;
	// zero leaves them whole.
	size_t line_width;
};

// Whether `#` lines may go with the rows.
static inline bool grid_has_comments(const struct grid_request *request)
{
	return request->format == GRID_TEXT && !request->rows_only;
}

// The rows that there is room for, or SIZE_MAX.
static inline size_t grid_room(const struct grid_request *request)
{
	return request->sheet ? request->sheet->room : SIZE_MAX;
}

// The index of the column with that name, or -1.
int grid_find_column(const struct column *columns, struct span name);

void grid_write(const struct grid *grid, const struct grid_request *request,
		FILE *out);
