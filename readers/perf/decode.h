// Turns the kernel's records into items, in the order of the file.
#pragma once

#include "readers/perf/counters.h"
#include "readers/perf/header.h"
#include "readers/perf/queue.h"

// Set the first three members; the rest start as zeros.
struct decoder {
	const struct attrs *attrs;
	struct queue *queue;
	bool wants_stacks;

	struct counters counters;
	// The latest real time so far.
	uint64_t latest_ns;
	// The time of the last record that had one.
	uint64_t last_ns;
};

// False if the record is damaged, or belongs to no event.
bool decode_sample(struct decoder *decoder, struct record *record);
bool decode_sideband(struct decoder *decoder, struct record *record);
