// Finds a sample's stack: in its callchain, or by having its copied stack
// unwound.
#pragma once

#include "model/unwinder.h"
#include "readers/perf/chains.h"

struct stacks {
	struct maps *maps;
	// Null unless the profile wants stacks.
	struct chains *chains;
	u64_vec unwound;
};

// The maps are borrowed.
void stacks_init(struct stacks *stacks, struct maps *maps);
void stacks_clear(struct stacks *stacks);

// Only if the profile wants stacks, and best some samples ahead.
void stacks_prefetch(const struct stacks *stacks, const struct sample *sample);
// The sample's stack, or only its leaf if the profile wants no more.
void stacks_of_sample(struct stacks *stacks, struct space *space,
		      const struct sample *sample,
		      struct sample_stack *trace_out);
// The same without the kernel's frames; unknown if there are no others.
void stacks_of_user(struct stacks *stacks, struct space *space,
		    const struct sample *sample,
		    struct sample_stack *trace_out);
