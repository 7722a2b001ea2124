// Who calls whom: measured from stacks, or estimated from counted calls.
#pragma once

#include "analysis/tally.h"

#define CALLER_UNKNOWN UINT32_MAX

struct call_arc {
	// Indexes of the tally's entries; the caller may be CALLER_UNKNOWN.
	uint32_t caller, callee;

	// Not part of the key: the calls, where they were counted, and the cost
	// of the callee with its callees when called from there. An estimate
	// has none for an arc inside a cycle.
	struct cost cost;
};

struct callgraph {
	// The nodes, with their totals; `totals` says how those were got.
	struct tally *tally;
	TABLE(struct call_arc) arcs;
	// For each entry, its cycle's number from 1, or 0. A function that only
	// calls itself is in none. A member's estimated total is its own cost
	// and that of its calls out of the cycle.
	uint32_t *cycle;
	uint32_t cycles;
};

// The nodes are keyed by KEY_FUNCTION or KEY_SYMBOL.
struct callgraph *callgraph_new(const struct profile *prof, uint32_t event,
				enum key key);
void callgraph_free(struct callgraph *graph);
DEFINE_AUTO(struct callgraph, callgraph_free)

static inline bool callgraph_arc_is_in_cycle(const struct callgraph *graph,
					     const struct call_arc *arc)
{
	return arc->caller != CALLER_UNKNOWN && graph->cycle[arc->caller] &&
	       graph->cycle[arc->caller] == graph->cycle[arc->callee];
}

// Whether its weights were measured call by call, and not from stacks.
static inline bool callgraph_is_stated(const struct callgraph *graph)
{
	const struct tally *tally = graph->tally;

	return tally->totals == TOTALS_MEASURED &&
	       !tally->events[tally->query.event].has_stacks;
}

// Whether the arc's time is known: it is not, for an estimate inside a cycle.
bool callgraph_arc_has_time(const struct callgraph *graph,
			    const struct call_arc *arc);

// Gives a tally that has no totals estimated ones, where its event has arcs and
// its keys keep functions whole. Each callee's time is split among its callers
// by their calls, as if every call cost the same.
void callgraph_estimate_totals(struct tally *tally);
