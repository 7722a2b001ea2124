// Frames that other tools write as if they were functions, though they are not.
#pragma once

#include "model/profile.h"

#define V8_ENGINE_NAME "(program)"

// Whether a name only stands in for a missing one: "[unknown]", "0x7f3a1c",
// "???", V8's "(program)", or a module's, as in "[libc.so.6]" and
// "/usr/lib/libz.so.1".
bool name_is_placeholder(struct span name);

// Whether it is a row in which a profiler counts the samples that it lost.
bool name_marks_loss(struct span name);

// The kind of a frame in an input that gives only its symbol and its module's
// name: "read_[k]" is the kernel's, and so is whatever lies in "[kernel]".
enum frame_kind frame_kind_by_name(struct span symbol, struct span module);

// By function: whether it is the name of a process, with which perf's folded
// stacks begin. The caller frees it.
bool *process_names_in(const struct profile *prof);
