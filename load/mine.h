// --mine: each sample in its innermost frame of the user's own code.
#pragma once

#include "analysis/groups.h"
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

// How well the method did. All zeros is an empty one.
struct mine_outcome {
	// Of the WHATs. The caller clears them.
	struct groups groups;
	// Shares of the usual event: that which has no frame of the user's,
	// that part of it whose stacks are cut, and a runtime's spinning that
	// now counts for the user's functions.
	double foreign, cut, spinning;
	bool has_stacks, by_default;
};

// Replaces the view with one that has only the user's frames.
MUST_CHECK struct error *mine_apply(const struct mine_request *request,
				    struct symbolizer *sym,
				    struct mine_outcome *outcome_out,
				    struct profile **view);
