// Each thread counts in arcs of its own, so no count waits or is lost.
#include "record/calls/preload/hooks.h"

_Static_assert(offsetof(struct local, epoch) == LOCAL_EPOCH &&
		       offsetof(struct local, index) == LOCAL_INDEX &&
		       offsetof(struct arc_index, mask) == INDEX_MASK &&
		       offsetof(struct arc_index, slots) == INDEX_SLOTS &&
		       offsetof(struct arena_arc, at) == ARC_AT &&
		       offsetof(struct arena_arc, from) == ARC_FROM &&
		       offsetof(struct arena_arc, calls) == ARC_CALLS,
	       "as the assembly has them");

enum {
	INDEX_GROWTH = 4
};

static void index_insert(struct arc_index *index, struct arena_arc *arc)
{
	for (uint64_t slot = hash_pair(arc->at, arc->from);; slot++) {
		struct arena_arc *none = NULL;

		if (atomic_compare_exchange_strong(
			    &index->slots[slot & index->mask], &none, arc))
			break;
	}
	index->count++;
}

// The old one stays, for a hook that this one has interrupted. An arc that only
// that one holds is made a second time, and the recorder adds the two.
static bool make_room(void)
{
	const struct arc_index *old = local.index;
	const uint64_t slots = (old->mask + 1) * INDEX_GROWTH;

	if (3 * old->count < old->mask)
		return true;

	struct arc_index *index =
		thread_take(sizeof(*index) + slots * sizeof(*index->slots));

	if (!index)
		return 4 * old->count < 3 * old->mask;
	index->mask = slots - 1;
	for (uint64_t slot = 0; slot <= old->mask; slot++)
		if (old->slots[slot] && old->slots[slot]->at)
			index_insert(index, old->slots[slot]);
	local.index = index;
	return true;
}

static bool is_chosen(const struct arena_arc *arc)
{
	const struct arena_object *object = answer_for(arc->callee);

	return object &&
	       choice_in(object,
			 arc->callee & ((UINT64_C(1) << FILE_OFF_BITS) - 1));
}

static void describe(struct arena_arc *arc)
{
	arc->caller = file_addr_of(true_return(arc->from));
	if (arc->hook == HOOK_LIBRARY) {
		library_describe(arc);
		return;
	}
	arc->host = file_addr_of(arc->at);
	arc->callee = file_addr_of(arc->function ?: arc->at);
	arc->is_timed = arc->hook == HOOK_INSTRUMENTED && is_chosen(arc);
	if (arc->is_timed)
		function_watch(arc->function);
}

static struct arena_arc *arc_new(uintptr_t at, uintptr_t from,
				 uintptr_t function, enum hook hook)
{
	struct arena_arc *arc = make_room() ? thread_take(sizeof(*arc)) : NULL;
	struct arena_thread *thread = &local.thread->shared;

	if (!arc)
		return NULL;
	arc->at = at;
	arc->from = from;
	arc->function = function;
	arc->hook = (uint8_t)hook;
	describe(arc);
	arc->next = thread->arcs;
	while (!atomic_compare_exchange_weak(&thread->arcs, &arc->next,
					     arena_offset(arc)))
		continue;
	index_insert(local.index, arc);
	return arc;
}

struct arena_arc *arc_add(uintptr_t at, uintptr_t from, uintptr_t function,
			  enum hook hook)
{
	struct arena_arc *arc =
		local_refresh() ? arc_find(at, from, function)
					  ?: arc_new(at, from, function, hook)
				: NULL;

	if (!arc && counting.arena)
		counting.arena->uncounted++;
	else if (!arc)
		counting.early_calls++;
	return arc;
}

void arcs_check(void)
{
	for (uint32_t offset = local.thread->shared.arcs; offset;) {
		struct arena_arc *arc = arena_at(offset);

		if (arc->at &&
		    (arc->caller != known_file_addr(true_return(arc->from)) ||
		     (arc->hook != HOOK_LIBRARY &&
		      arc->host != known_file_addr(arc->at))))
			arc->at = 0;
		offset = arc->next;
	}
}

void count_mcount(uintptr_t at, uintptr_t from)
{
	arc_count(at, from, 0, HOOK_MCOUNT);
}
