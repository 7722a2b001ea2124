// What the commands say of elapsed time that is summed over threads.
#pragma once

#include "analysis/threads.h"
#include "cli/options.h"

// Two sentences at most, for the caller to free; null for a single thread.
char *elapsed_explain_threads(const struct thread_times *times);
// Says that as a remark, if the event is elapsed time.
void elapsed_remark(const struct options *opts, const struct profile *prof,
		    uint32_t event);
