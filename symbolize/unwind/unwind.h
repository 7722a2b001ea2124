// Stacks from a copy of a thread's stack and some of its registers.
#pragma once

#include "symbolize/symbolizer.h"

// What has been learnt of each address. It borrows the symbolizer's binaries.
struct unwind_cache;

struct unwind_cache *unwind_cache_new(struct symbolizer *sym);
void unwind_cache_free(struct unwind_cache *cache);

// The functions of a `struct unwinder`.
enum unwind unwind_stack(void *symbolizer, const struct unwind_request *request,
			 u64_vec *run_addrs_out);
bool unwind_is_leaf_call(void *symbolizer,
			 const struct unwind_request *request);
