// Takes rows out of a profile, and frames out of its stacks.
#pragma once

#include "analysis/keys.h"
#include "analysis/pattern.h"

enum filter_kind {
	// Some frame's function matches; none does; such frames are taken out.
	FILTER_FOCUS,
	FILTER_IGNORE,
	FILTER_HIDE,
	// The module of the sampled instruction matches.
	FILTER_MODULE,
	// The value of a context's key, or of a label, matches.
	FILTER_KEY,
};

struct filter_test {
	enum filter_kind kind;
	// For FILTER_KEY: the name of the key or the label.
	char *key;
	struct pattern *pattern;
	// How the user put it, for a remark.
	char *words;
};

// All zeros lets everything through.
struct filter {
	// Owned. Of the tests of one kind and key, a row must pass one.
	VEC(struct filter_test) tests;
	// A bit for each enum state. A sample without one counts as running.
	uint32_t states;
	// Leave out the threads that analysis/threads.h finds idle.
	bool busy;
	// From the start of the run; the end is excluded, and zero is no end.
	uint64_t from_ns, until_ns;
	// It counts back from the end of each run instead.
	bool from_is_back, until_is_back;
};

void filter_clear(struct filter *filter);

static inline bool filter_is_timed(const struct filter *filter)
{
	return filter->from_ns || filter->until_ns;
}

// For FILTER_KEY. KEY_LABEL for a name that is no key of a context.
enum key filter_test_key(const struct filter_test *test);
bool filter_matches_functions(const struct filter *filter);
// A KEY_BIT for each key that the tests look at.
uint32_t filter_keys(const struct filter *filter);

// A view of a symbolized profile, for the caller to free. Counted calls go with
// the function that was called, and a caller that is taken out becomes unknown.
struct profile *filter_apply(const struct filter *filter,
			     const struct profile *base);
