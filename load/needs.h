// What a report will show, and so what loading must pay for.
#pragma once

#include "model/profile.h"

struct needs {
	struct detail detail;
	// As in struct symbolizer_options.
	bool lines, own_lines, outer_lines, addresses, all_functions, objects,
		inlines, again, beside_first, packages, pools_unnamed,
		only_sampled_lines;
	// It is written as a stream, so each input's names stay its own.
	bool is_stream;
	// It has the key `time`, and the key `event`.
	bool by_time, by_event;
};

#define USUAL_TIME_STEP_NS (100 * NS_PER_MS)

// What writing the sample format needs: everything. A step of zero is the usual
// one.
struct needs needs_of_stream(uint64_t time_step_ns);
// What a table of keys needs; `keys` has a KEY_BIT for each.
struct needs needs_of_keys(uint32_t keys);
void needs_add_keys(struct needs *needs, uint32_t keys);
