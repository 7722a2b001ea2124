// What a report will show, and so what loading must pay for.
#pragma once

#include "model/profile.h"

struct needs {
	struct detail detail;
	// As in struct symbolizer_options.
	bool lines, objects, again, beside_first;
	// It is written as a stream, so each input's names stay its own.
	bool is_stream;
	// It has the key `time`.
	bool by_time;
};

// What a table of keys needs; `keys` has a KEY_BIT for each.
struct needs needs_of_keys(uint32_t keys);
