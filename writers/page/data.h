// What a picture holds for its script, as script/types.d.ts describes it: JSON,
// and long columns of numbers, which are packed.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analysis/picture_functions.h"
#include "base/buffer.h"
#include "base/together.h"

// All zeros is an empty one.
struct packed_column {
	// Runs of equal numbers. Each is twice the number, plus one if a count
	// of its repeats follows; both have seven bits to a byte, the lowest
	// first.
	struct buffer bytes;
	size_t count;
	// The run that is not yet in the bytes.
	uint64_t last, length;
	// A number needs more than 32 bits.
	bool is_wide;
};

void packed_column_end_run(struct packed_column *column);

// The value is below 2^63.
static inline void packed_column_add(struct packed_column *column,
				     uint64_t value)
{
	if (value != column->last)
		packed_column_end_run(column);
	column->last = value;
	column->length++;
	column->count++;
}

// Takes text as an input gave it.
json_t *data_text(const char *text);
// Sets a member to true, or leaves it out.
void data_set_flag(json_t *object, const char *name, bool value);
// They must have their labels.
json_t *data_functions(const struct picture_functions *functions);

// Writes the data and the columns, which have those names, as elements that an
// <svg> element may hold. It releases both. While the columns are compressed,
// `first` may write what comes before, and add to the data.
void data_put(FILE *out, struct task first, json_t *data,
	      struct packed_column *columns, const char *const *names,
	      size_t count);
