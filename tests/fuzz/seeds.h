// Sound inputs of every format, built in code or taken from testdata/.
#pragma once

#include "tests/fuzz/targets.h"

struct seed {
	const struct target *target;
	struct span bytes;
};

typedef VEC(struct seed) seed_vec;

// Must be called from the project's root.
seed_vec seeds_make(void);
void seeds_clear(seed_vec *seeds);
