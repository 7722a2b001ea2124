// Views in which what is known of a sample stands in its stack as a frame, for
// formats that know only stacks. Each is for the caller to free.
#pragma once

#include "analysis/processes.h"

// Each stack starts with the value of a key, such as its thread. Counted calls
// are left out.
struct profile *label_frames_root(const struct profile *base,
				  const struct keying *by, enum key key);
// The keys whose values are those of a process.
#define PROCESS_KEYS \
	(KEY_BIT(KEY_PROCESS) | KEY_BIT(KEY_PROGRAM) | KEY_BIT(KEY_COMMAND))

// Each stack is made of the values of some keys, in their order. One of
// PROCESS_KEYS gives a frame for the process and for each of its ancestors,
// whose `line` tells processes of one name apart. If the last key is a frame's,
// it stands for every frame of the stack. Functions' scopes name their keys.
struct profile *label_frames_levels(const struct profile *base,
				    const struct keying *by,
				    const u32_vec *keys,
				    const struct processes *processes);
// Each stack that waits ends in a frame such as "[blocked in read]". The rows
// keep their indexes.
struct profile *label_frames_waits(const struct profile *base);
