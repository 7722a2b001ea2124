// Ways to a caller when the CFI gives none. Each checks what it finds against
// the program's code, but none is certain.
#pragma once

#include "symbolize/unwind/walk.h"

// The frame pointer points at the caller's, which the return address follows.
// It is otherwise as the steps of walk.h.
enum unwind step_by_fp(const struct unwind_walk *walk,
		       struct walk_frame *frame);

// Each replaces the frame with its likely caller's, or returns false.

// For a frame of varying size whose frame pointer is unknown.
bool guess_by_scan(const struct unwind_walk *walk, struct walk_frame *frame);
// For aarch64 code that has not saved its return address, if the link register
// is unknown. Each call of the function is tried against the stack.
bool guess_link_register(const struct unwind_walk *walk,
			 struct walk_frame *frame);
// For code with no CFI.
bool guess_without_cfi(const struct unwind_walk *walk,
		       struct walk_frame *frame);
// Whether a frame without CFI, for which no caller was found, never had one.
bool guess_is_outermost(const struct unwind_walk *walk,
			const struct walk_frame *frame);

// Whether the caller called another function, which jumps to none.
bool cannot_have_called(const struct walk_frame *caller,
			const struct walk_frame *callee);
