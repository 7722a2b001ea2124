// The order of the text form's rows. They are merged and ordered by their text,
// never by their indexes, so that the same samples always give the same bytes.
#pragma once

#include "writers/samples/formatter.h"

struct row_order {
	const struct profile *prof;
	// The sums of rows of equal text.
	VEC(struct row) merged;
	// In order: indexes of the profile's rows or, past those, of the sums.
	keyed_index_vec list;
};

// The heaviest first, so that `head` shows what matters. Rows of one weight go
// by stack, callers first, and then by context and time. So a row shares most
// of its callers with the one before, which spares both writer and reader.
struct row_order row_order_of(struct row_formatter *f);
void row_order_clear(struct row_order *order);

// The rows lie in no order in memory, so they are fetched in a short loop, in
// which the waits for them overlap.
struct row_gathering {
	const struct row_order *order;
	size_t first;
	VEC(struct row) rows;
};

// Takes a `struct row_gathering`, and copies the rows from its `first` on.
void row_order_gather(void *context);
