// Folded stacks, as flame graphs take them: "root;callee;leaf COUNT".
#pragma once

#include "readers/reader.h"

extern const struct reader folded_reader;

// The error for an input that was to hold two profiles, and does not.
struct error *folded_lacks_two_counts(void);

// Whether a line has callers and a count. Its names may look like anything.
bool folded_is_stack(struct span line);
