// What `time` printed: that of bash, zsh, csh, fish, POSIX, the BSDs, BusyBox
// or GNU. The text of `perf stat` serves too.
#pragma once

#include "readers/source.h"

// The sums over all the timings in one input. Neither time is zero.
struct timings {
	uint64_t wall_ns, cpu_ns;
	size_t count;
};

// Other text around the timings is passed over. Fails, naming the input, if
// there is none.
MUST_CHECK struct error *times_read(struct source *src, struct timings *out);
