// The C library's function that a blocked thread has called.
#pragma once

#include "record/tracker.h"

// The symbol of a stack's innermost function; null if it has none.
const char *stack_symbol(const struct tracker *tracker, uint32_t stack);
// Whether a stack's innermost function is in a C library of its own file.
bool stack_is_in_libc(const struct tracker *tracker, uint32_t stack);

// The stack of a thread in a system call, less the C library's innermost frames
// where those say nothing: they have no name, or all system calls share them.
uint32_t stack_to_wrapper(struct tracker *tracker,
			  const struct live_thread *thread, uint32_t stack);
