// As much of Python's marshal format as profiles use, from Python 2.5 on. The
// caller asks for the values that it expects, in order.
//
// After anything else the input has failed, and yields zeros.
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

// What a profile calls a function: (file, line, name).
struct marshal_key {
	struct span file, name;
	double line;
	// What marshal calls a ref: its number among the shared values, from 1;
	// or zero.
	size_t ref;
};

struct marshal {
	struct cursor in;
	// What later values may refer to; for Python 2, its interned strings.
	VEC(struct marshal_value) shared, interned;
	// What was expected where it failed.
	const char *expected;
};

void marshal_clear(struct marshal *m);
// Null unless it has failed.
MUST_CHECK struct error *marshal_error(const struct marshal *m);

void marshal_open_dict(struct marshal *m);
// False at the end of the dictionary, which it passes, or after a failure.
bool marshal_next_key(struct marshal *m, struct marshal_key *key_out);
// The number of items, if a tuple is next. Else zero, and nothing is passed.
uint32_t marshal_open_tuple(struct marshal *m);
double marshal_number(struct marshal *m);
void marshal_fail(struct marshal *m, const char *expected);
