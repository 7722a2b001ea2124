// What a run declares of the tool that made it: what that can see, and what it
// loses. Whatever depends on an input's kind asks this, and never its format.
#pragma once

#include "base/base.h"

// Their names are keys of the sample format, so they are only ever added.
enum producer_trait {
	// A timer's signal took the samples, and not its interrupt.
	BY_SIGNAL = 1 << 0,
	// The program was built with -pg. Its calls are counted by mcount, and
	// only its own code is sampled: no library and no child.
	BY_MCOUNT = 1 << 1,
	// perf recorded it, whatever became of the file afterwards.
	BY_PERF = 1 << 2,
	// Each thread's time was measured, and only its stacks were sampled.
	MEASURES_THREADS = 1 << 3,
	// Its ticks and calls stand as they were counted, in 16 and 32 bits.
	HAS_HISTOGRAM = 1 << 4,
	// It holds the kernel's own records: each loss is told, and stacks are
	// as a walk of the frame pointers left them.
	HAS_KERNEL_RECORDS = 1 << 5,
	// It was made from a recording whose lost samples it does not tell.
	HIDES_LOSSES = 1 << 6,
	// A line or a record holds one sample at most.
	LISTS_SAMPLES = 1 << 7,
	// Code whose symbol it dropped is charged to the function before.
	CHARGES_NEIGHBOURS = 1 << 8,
	// What it could not name is in rows that look like functions.
	NAMES_PLACEHOLDERS = 1 << 9,
	// A stack may start with the name of its process.
	NAMES_PROCESS_AS_FRAME = 1 << 10,
	// One function may have a full name in some rows, and a bare one in
	// others.
	NAMES_UNEVENLY = 1 << 11,
	// It can be set to tick by elapsed time, and does not say if it was.
	MAY_TICK_BY_WALL = 1 << 12,
	// It lists the code that was loaded at the end, and none that had been
	// unloaded.
	LISTS_LAST_MAPS = 1 << 13,
	// It is a picture or a table, which leaves out what is too small to
	// show.
	OMITS_SMALL = 1 << 14,
};

enum {
	PRODUCER_TRAIT_COUNT = 15
};

// By the number of the bit.
extern const char *const producer_trait_names[PRODUCER_TRAIT_COUNT];

struct producer {
	// What users call its files, and the key `format` of the sample format.
	const char *format;
	uint32_t traits;
};

// `profkit record`.
extern const struct producer recorder_producer;
