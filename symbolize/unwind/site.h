// What is known of an address in code. It is worked out once, since the same
// few addresses make up most stacks.
#pragma once

#include "model/scripts.h"
#include "symbolize/code/calls.h"
#include "symbolize/code/frame_shape.h"
#include "symbolize/dwarf/cfi.h"
#include "symbolize/unwind/epilogue.h"
#include "symbolize/unwind/unwind.h"

enum site_kind {
	// It has unwind rules.
	SITE_CALLED,
	// The same, but its "caller" was interrupted by a signal.
	SITE_SIGNAL,
	// Where a thread's stack begins.
	SITE_ROOT,
	SITE_NO_CFI,
	SITE_NO_BINARY,
};

struct unwind_site {
	enum site_kind kind;
	// The caller that it last had, and will mostly have again.
	uint32_t caller_module;
	uint64_t caller_module_addr;
	struct unwind_site *caller;
	// The call that ends at this byte.
	struct call call;
	const struct frame_rules *rules;
	// The function, or its piece: how far into it this byte is, and its
	// size, which is zero if unknown.
	uint64_t function_offset, function_size;
	// Null for generated code, and without a binary.
	struct binary *binary;
	uint64_t link_addr;
	// Whose runtime its binary is a part of.
	enum language language;

	// Ask site_shape.
	struct frame_shape shape;
	bool has_shape;
	// Sought only where nothing else finds the caller.
	struct epilogue epilogue;
};

// The address is in the mapping. The site belongs to the cache and does not
// move.
struct unwind_site *site_at(struct unwind_cache *cache,
			    const struct processor *cpu,
			    const struct mapping *mapping, uint64_t run_addr);
// Null unless the unwinder has been at that address of a module.
const struct unwind_site *site_if_known(const struct unwind_cache *cache,
					const struct processor *cpu,
					uint32_t module, uint64_t module_addr);
// As site_at, and faster, for where the function of `callee` was called.
struct unwind_site *site_of_caller(struct unwind_cache *cache,
				   const struct processor *cpu,
				   const struct mapping *mapping,
				   uint64_t run_addr,
				   struct unwind_site *callee);
const struct frame_shape *site_shape(struct unwind_site *site,
				     const struct processor *cpu);
// Whether the next byte is where makecontext or Go make a stack's first
// function return to, though no call is there.
bool site_is_fake_return(const struct unwind_site *site);
// Whether its function is one that a stack begins with, by its name.
bool site_is_in_root(const struct unwind_site *site);
