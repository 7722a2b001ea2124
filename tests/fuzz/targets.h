// What is fuzzed. The fuzzer and the tests that replay its inputs share these.
#pragma once

#include "readers/reader.h"

struct target {
	const char *name;
	// Aborts if the input breaks a law. A refusal is no fault.
	void (*run)(const struct target *target, struct span input);
	// Inputs that it does not recognise are left to other targets.
	const struct reader *reader;
};

// Null if there is none of that name.
const struct target *target_named(struct span name);

static inline void target_run(const struct target *target, struct span input)
{
	target->run(target, input);
}
