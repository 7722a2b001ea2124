// Assertions on what a reader made of a text, with stacks spelled out.
#pragma once

#include "tests/support/check.h"

struct profile *profile_of_text(const char *text);
// Declares `prof`, the profile of a text.
#define READ(text) \
	AUTO(profile_free) struct profile *prof = profile_of_text(text)
// The error from reading the bytes into a new profile, or null.
MUST_CHECK struct error *error_from(struct span bytes);

// The cost of the rows with that stack, such as "main;load": its functions from
// the root, each followed by its scope.
struct cost cost_of_stack(const struct profile *prof, const char *stack);

// A fact of the first run; the test fails if it is unknown.
uint64_t first_fact(const struct profile *prof, enum fact fact);
void assert_fact(const struct profile *prof, enum fact fact, uint64_t expected);
bool has_fact(const struct profile *prof, enum fact fact);

// The context of the first row, and its event as "NAME/UNIT".
const struct context *first_context(const struct profile *prof);
void assert_first_event(const struct profile *prof, const char *event);
