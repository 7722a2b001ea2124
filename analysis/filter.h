// Takes rows out of a profile, and frames out of its stacks.
#pragma once

#include "analysis/pattern.h"

// The function of a stack that is left with no frames.
#define HIDDEN_NAME "[hidden]"

enum filter_test {
	// Some frame's function matches; none does; such frames are taken out.
	FILTER_FOCUS,
	FILTER_IGNORE,
	FILTER_HIDE,
	// The module of the sampled instruction.
	FILTER_MODULE,
	FILTER_THREAD,
	FILTER_SYSCALL,
	FILTER_RUN,
	FILTER_TEST_COUNT,
};

// A row stays if it passes every test. All zeros lets everything through.
struct filter {
	// Owned. For each test, one match is enough.
	VEC(struct pattern *) patterns[FILTER_TEST_COUNT];
	// A bit for each enum state. A sample without one counts as running.
	uint32_t states;
	// Leave out the threads that analysis/threads.h finds idle.
	bool busy;
	// From the start of the run; the end is excluded, and zero is no end.
	uint64_t from_ns, until_ns;
};

void filter_clear(struct filter *filter);

static inline bool filter_is_timed(const struct filter *filter)
{
	return filter->from_ns || filter->until_ns;
}

// Adds what it takes out to each event's `filtered`. Counted calls go with the
// function that was called, and a caller that is taken out becomes unknown. The
// profile must be symbolized.
MUST_CHECK struct error *filter_apply(const struct filter *filter,
				      struct profile *prof);
