// Steps from a frame to its caller's.
#pragma once

#include "symbolize/unwind/site.h"
#include "symbolize/unwind/state.h"

// What stays the same along one stack.
struct unwind_walk {
	struct unwind_cache *cache;
	const struct processor *cpu;
	const struct address_space *space;
	struct stack_copy stack;
	const struct unwind_request *request;
};

struct walk_frame {
	// Within the instruction; `site` is what is known of it.
	uint64_t run_addr;
	struct unwind_site *site;
	const struct mapping *mapping;
	// The stack pointer is always among them.
	struct registers registers;
	// It was stopped at any instruction, rather than in a call.
	bool is_interrupted;
	// It, or a frame before it, was found by a guess.
	bool is_guessed;
};

static inline uint64_t walk_sp(const struct unwind_walk *walk,
			       const struct walk_frame *frame)
{
	return frame->registers.values[walk->cpu->sp];
}

// Each replaces the frame with its caller's and returns UNWIND_NONE, or leaves
// it as it was and returns why the stack ends there.

// By unwind rules, whose result must be a place that a call returns to.
enum unwind walk_by_rules(const struct unwind_walk *walk,
			  const struct frame_rules *rules,
			  struct walk_frame *frame);
// By the CFI, with the function's code to make up for an unknown frame pointer.
enum unwind walk_by_cfi(const struct unwind_walk *walk,
			struct walk_frame *frame);
// The same, supposing that the frame pointer has this value.
enum unwind walk_with_fp(const struct unwind_walk *walk, uint64_t fp,
			 struct walk_frame *frame);
