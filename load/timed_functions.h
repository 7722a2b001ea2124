// Holds the patterns of `record --calls=RE` against the symbols of each file
// that the recorded processes map.
#pragma once

#include "analysis/pattern.h"
#include "record/calls/choice.h"
#include "symbolize/symbolizer.h"

// What a pattern has matched.
enum matched {
	// An instrumented function, or one that is called through the loader.
	MATCHED_TIMEABLE = 1 << 0,
	// A function of a file that was built with -pg.
	MATCHED_PG = 1 << 1,
	// One of a file with no hooks. It is sought only if all else fails.
	MATCHED_PLAIN = 1 << 2,
};

struct timed_pattern {
	// Borrowed.
	const char *text;
	struct pattern *pattern;
	unsigned matched;
};

// All zeros is one with no patterns.
struct timed_functions {
	VEC(struct timed_pattern) patterns;
	// Borrowed, and set by the caller while it records.
	struct symbolizer *sym;
	// It only holds the names that were tried.
	struct profile *names;
	u32_vec plain_modules;
};

void timed_functions_clear(struct timed_functions *timed);
// An empty text adds none.
MUST_CHECK struct error *timed_functions_add(struct timed_functions *timed,
					     const char *text);
// For struct call_request, whose context is a struct timed_functions.
void timed_functions_choose(void *context, uint32_t module,
			    struct chosen_functions *chosen_out);
// Sets MATCHED_PLAIN, and lets go of the symbolizer.
void timed_functions_finish(struct timed_functions *timed);
