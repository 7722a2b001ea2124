// Views of a symbolized profile whose rows have other stacks or contexts.
// Each is for the caller to free.
#pragma once

#include "model/view.h"

// Without the frames that are marked in `hidden`, which is indexed by frame, so
// that their callers get their time. Counted calls to such a frame are left
// out, and those from one have an unknown caller.
struct profile *reshape_hide(const struct profile *base, const bool *hidden);
// The same, where a stack with no frame left is NOT_MINE_NAME in the module
// that was sampled, unless a runtime spins there or no stack was taken.
struct profile *reshape_mine(const struct profile *base, const bool *hidden);
// What stands for a stack of which no frame is left: its leaf, or a frame that
// has no function yet.
struct frame reshape_rest(const struct profile *prof, const struct frame *leaf,
			  const struct context *context, bool is_mine);
// As reshape_mine, for all code that is not the user's own.
struct profile *reshape_own_code(const struct profile *base);

// By frame, whether only the symbolizer found it to be inlined, so that it is
// there only where inlined code was asked for. An input's own inlined frames
// are always there. The caller frees it.
bool *frames_found_inlined(const struct profile *prof);
// Without those frames.
struct profile *reshape_fold_inlined(const struct profile *base);

// Where a function calls itself, only its innermost frame stays. Counted calls
// of a function by itself are left out.
struct profile *reshape_collapse_recursion(const struct profile *base);

// With timestamps rounded down to a step, or dropped for a step of zero.
struct profile *reshape_time_step(const struct profile *base, uint64_t step_ns);
// No row has a thread, so those that differed only in that are one.
struct profile *reshape_merge_threads(const struct profile *base,
				      bool keeps_labels);
// Each row with a timestamp has a context that tells its time step, as the key
// `time` needs. Call spans_can_divide first.
struct profile *reshape_mark_steps(const struct profile *base);

// Each stack from its leaf to its root, inlined frames too. Counted calls are
// left out.
struct profile *reshape_invert(const struct profile *base);
// Each stack from its outermost frame in a wanted function on; `wanted` is
// indexed by function. Stacks without one, and counted calls, are left out.
struct profile *reshape_start_at(const struct profile *base,
				 const bool *wanted);
