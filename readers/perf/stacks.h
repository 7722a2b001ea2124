// Turns a sample's addresses into a stack of the profile.
#pragma once

#include "core/unwinder.h"
#include "readers/perf/maps.h"

struct stacks;

// Both are borrowed, and the unwinder may be null.
struct stacks *stacks_new(struct maps *maps, const struct unwinder *unwinder);
void stacks_free(struct stacks *stacks);

// The sample's stack, or only its leaf if the profile wants no more.
struct trace stacks_of_sample(struct stacks *stacks, struct space *space,
			      const struct sample *sample);
// The same without the kernel's frames; stack 0 if no others are known.
struct trace stacks_of_user(struct stacks *stacks, struct space *space,
			    const struct sample *sample);
