// The addresses at which JITs replaced one piece of code by another. Their
// jitdumps say when, so a sample can be given the code that was there then.
#pragma once

#include "model/unwinder.h"

struct jit_timeline {
	uint32_t module, unused;
	// Not part of the key. The loads before `next` are in `now`.
	jit_load_vec loads;
	size_t next;
	struct address_space now;
};

// All zeros is an empty one.
struct jit_reuse {
	TABLE(struct jit_timeline) timelines;
	// Nothing changes before this time.
	uint64_t next_ns;
};

void jit_reuse_clear(struct jit_reuse *reuse);
// Reads a module's jitdump, once.
void jit_reuse_add(struct jit_reuse *reuse, const struct unwinder *unwinder,
		   uint32_t module);
// Moves on to a time, by CLOCK_MONOTONIC. Returns whether any code was loaded.
bool jit_reuse_advance(struct jit_reuse *reuse, uint64_t time_ns);
// The code that now lies at a reused address of the module, or null.
const struct mapping *jit_reuse_find(const struct jit_reuse *reuse,
				     uint32_t module, uint64_t run_addr);
