// What holds for every profile, whatever it was read from. A broken law aborts,
// which is how a fuzzer learns of it.
#pragma once

#include "base/buffer.h"
#include "readers/reader.h"

#define FULL_DETAIL                             \
	((struct detail){ .stacks = true,       \
			  .runs = true,         \
			  .runs_of_arcs = true, \
			  .time_step_ns = 1 })

_Noreturn void law_broken(const char *claim);

static inline void law(bool holds, const char *claim)
{
	if (!holds)
		law_broken(claim);
}

// The profile of the inputs; null if one is refused.
struct profile *laws_read(const struct span *inputs, size_t count,
			  struct detail detail);
// Replaces the buffer's contents with the profile in the sample format.
void laws_write(const struct profile *prof, struct buffer *text_out);
void laws_pack(const struct profile *prof, struct buffer *bytes_out);
// Reads the input, and checks every law on what comes of it. False if it is
// refused.
bool laws_check(struct span input);
