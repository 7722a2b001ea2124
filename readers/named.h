// Frames for the formats that give names where others give addresses.
#pragma once

#include "model/profile.h"

// A frame in the function that `symbol` is a clone of, still to be interned.
// An empty symbol or UNKNOWN_NAME gives a frame without a name, for `reason`.
// `module` and `scope` may be 0. Fails past LIMIT_NAME_BYTES.
MUST_CHECK struct error *named_frame(struct profile *prof, uint32_t module,
				     struct span symbol, str_id scope,
				     enum reason reason,
				     struct frame *frame_out);

// Whether it starts with a drive's letter or a server's name.
bool is_windows_path(struct span path);

// The module for a path as perf and pprof print it; 0 for none or UNKNOWN_NAME.
// The reason is why a frame there would lack a name. A path of Windows gets
// forward slashes.
uint32_t named_module(struct profile *prof, struct span path,
		      enum reason *reason_out);
