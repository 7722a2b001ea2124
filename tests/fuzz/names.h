// The target for plain and short names. Each line of its input is a symbol.
#pragma once

#include "tests/fuzz/targets.h"

void names_target(const struct target *target, struct span input);
extern const char names_seed[];
