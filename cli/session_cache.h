// One load, for commands that are run one after another on the same inputs.
#pragma once

#include "analysis/graph.h"
#include "cli/session.h"

#define SELECTIONS_KEPT 4

// A selection that a cache keeps, with what has been worked out about it.
struct selected {
	const struct profile *base;
	// Empty if all is selected.
	char *words;
	uint32_t event;
	// Null until the selection has been made.
	struct profile *view;
	// As in struct audit; negative until it is known.
	double left_out;
	// Empty until it is needed.
	struct graph graph;
};

// Its load must have what any command needs, but for the detail of frames.
struct session_cache {
	struct session first;
	// Views of its profile with other such detail.
	VEC(struct profile *) renamed;
	// The last few selections.
	struct selected selected[SELECTIONS_KEPT];
	size_t selections;
};

void session_cache_clear(struct session_cache *cache);

// The loaded profile, or a view of it whose frames have that detail.
const struct profile *session_cache_profile(struct session_cache *cache,
					    struct detail wanted);
// In place of a load for that query.
void session_cache_lend(struct session_cache *cache, const struct query *query,
			struct session *session);
// The entry for the session's selection, which may be a new one. It is good
// until the next call.
struct selected *session_cache_selected(struct session_cache *cache,
					const struct session *session,
					const char *words);
