// Frames that other tools write as if they were functions, though they are not.
#pragma once

#include "model/profile.h"

// Whether a name only stands in for a missing one: "[unknown]", "0x7f3a1c",
// "???", or a module's, as in "[libc.so.6]" and "/usr/lib/libz.so.1".
bool name_is_placeholder(struct span name);

// By function: whether it is the name of a process, with which perf's folded
// stacks begin. The caller frees it.
bool *process_names_in(const struct profile *prof);
