// Builds a CPU profile as gperftools writes it.
#pragma once

#include "tests/support/bytes.h"

// A period of 4 ms; 3 samples at 0x1010 under a call that returns to 0x1085; 2
// at 0x3020 in a library, under the same; and the maps of /bin/mill, its data
// and /lib/libflour.so.
void gperftools_sample(struct bytes *out, size_t word_size);
// The header alone, and `count` words after it.
void gperftools_header(struct bytes *out, size_t word_size);
void gperftools_words(struct bytes *out, size_t word_size,
		      const uint64_t *words, size_t count);
