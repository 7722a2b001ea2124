// Finds every call of a function in a process's aarch64 code.
#pragma once

#include "symbolize/unwind/walk.h"

struct code_link {
	uint64_t key, link_addr;
};

typedef VEC(struct code_link) code_link_vec;

// What leads where in one module, sorted by key. All zeros is "not read yet".
struct call_index {
	// The stubs of the PLT, by the hash of their function's name.
	code_link_vec stubs;
	// Direct calls and jumps, by their target.
	code_link_vec branches;
	bool has_stubs, has_branches;
};

void call_index_clear(struct call_index *index);
// It belongs to the cache, and moves when another module's is asked for.
struct call_index *call_index_of(struct unwind_cache *cache, uint32_t module,
				 struct binary **binary_out);

// Appends the return address of each call that leads to the frame's function:
// directly, through the PLT, or by tail calls.
void callers_list(const struct unwind_walk *walk,
		  const struct walk_frame *frame, u64_vec *run_addrs_out);
