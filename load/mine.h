// --mine: each sample in its innermost frame of the user's own code.
#pragma once

#include "base/remarks.h"
#include "symbolize/symbolizer.h"

// All of it is borrowed.
struct mine_request {
	// What is the user's, as in a group. With none, or an empty one, it is
	// all that model/own_code.h does not take for the system's.
	text_vec whats;
	// For a WHAT that names sources; see sources_find.
	text_vec source_paths, source_maps;
};

// Whether it names code itself, and so needs what KEY_GROUP does.
bool mine_has_whats(const struct mine_request *request);

// The share of an event that was sampled in the user's own functions, and not
// in what they call.
double mine_own_share(const struct profile *prof, uint32_t event);

// Replaces the view with one that has only the user's frames. Remarks say what
// has none, and why.
MUST_CHECK struct error *mine_apply(const struct mine_request *request,
				    struct symbolizer *sym,
				    const struct remarks *remarks,
				    struct profile **view);
