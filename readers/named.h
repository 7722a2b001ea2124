// Frames for the formats that give names where others give addresses.
#pragma once

#include "model/profile.h"

// An address from here on is the kernel's, on any 64-bit system.
#define KERNEL_START (UINT64_C(0xffff) << 48)

// A frame in the function that `symbol` is a clone of, still to be interned.
// An empty symbol or UNKNOWN_NAME gives a frame without a name, for `reason`.
// `module` and `scope` may be 0. Fails past LIMIT_NAME_BYTES.
MUST_CHECK struct error *named_frame(struct profile *prof, uint32_t module,
				     struct span symbol, str_id scope,
				     enum reason reason,
				     struct frame *frame_out);

// The location of a symbol in no module. `known` keeps them by their names'
// ids.
MUST_CHECK struct error *named_location(struct profile *prof, u32_vec *known,
					str_id name, uint32_t *location_out);

// Whether it starts with a drive's letter or a server's name.
bool is_windows_path(struct span path);

// The module for a path as perf and pprof print it; 0 for none or UNKNOWN_NAME.
// The reason is why a frame there would lack a name. A path of Windows gets
// forward slashes.
uint32_t named_module(struct profile *prof, struct span path,
		      enum reason *reason_out);

// Adds a location's own weight of an event that was not sampled.
void named_add_exact(struct profile *prof, uint32_t run, uint32_t event,
		     uint32_t location, uint64_t weight);
// Adds calls between two locations, with what was spent in and under them. With
// a caller of zero, that is the callee's total.
void named_add_calls(struct profile *prof, uint32_t run, uint32_t event,
		     uint32_t caller, uint32_t callee, uint64_t calls,
		     uint64_t inclusive);

// Notes which program an input says that it was written by, if any.
void named_writer(struct profile *prof, uint32_t run, struct span writer);
