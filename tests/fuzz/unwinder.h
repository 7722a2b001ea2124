// The unwinder's target, which unwinds through the program that it is part of.
#pragma once

#include "base/buffer.h"
#include "tests/fuzz/targets.h"

void unwinder_target(const struct target *target, struct span input);
// Appends an input that holds the caller's own return addresses.
void unwinder_seed(struct buffer *input);
