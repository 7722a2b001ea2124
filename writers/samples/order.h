// The order of the text form's rows. They are merged and ordered by what they
// say, never by their indexes, so that the same samples always give the same
// bytes.
#pragma once

#include "writers/samples/spell.h"

struct row_order {
	const struct profile *prof;
	// Indexes of the profile's rows and, past those, of `sums`.
	keyed_index_vec list;
	// Rows that are the sums of several.
	VEC(struct row) sums;
};

// The heaviest first, so that `head` shows what matters. Rows with times repeat
// their stacks, so those of one weight go by stack and then by time: what a row
// shares with the one before is neither spelled nor parsed again.
struct row_order row_order_of(struct speller *speller);
void row_order_clear(struct row_order *order);

static inline const struct row *row_order_at(const struct row_order *order,
					     size_t place)
{
	const size_t index = order->list.at[place].index;
	const row_table *rows = &order->prof->rows;

	return index < rows->len ? &rows->at[index]
				 : &order->sums.at[index - rows->len];
}
