// The lengths of single calls, and the hooks of -finstrument-functions.
#include "record/calls/preload/hooks.h"

// What runs in every call is kept small and in one piece.
#define USUAL static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline, cold))

enum {
	FIRST_OPEN_CALLS = 64,
	MOST_OPEN_CALLS = 1 << 20,
	OPEN_GROWTH = 4,
	// A call lies at most so far past the entry that its key leads to.
	OPEN_WINDOW = 8,
	WATCHED_FUNCTIONS = 1 << 16,
	WATCHED_WINDOW = 64,
};

struct open_calls {
	uint64_t mask;
	struct open_call calls[];
};

// The instrumented functions that are timed, for the whole process.
static struct watched {
	_Atomic uintptr_t function;
	// Where it ends in a jump to the hook: by how much the stack had
	// shrunk.
	uintptr_t frame_bytes;
} watched[WATCHED_FUNCTIONS];
static atomic_bool watches_any;

// Its entry or else a free one; null if there is neither.
USUAL struct watched *watched_entry(uintptr_t function)
{
	for (uint64_t i = 0; i < WATCHED_WINDOW; i++) {
		struct watched *entry = &watched[(hash_pair(0, function) + i) %
						 WATCHED_FUNCTIONS];
		const uintptr_t found = entry->function;

		if (!found || found == function)
			return entry;
	}
	return NULL;
}

void function_watch(uintptr_t function)
{
	watches_any = true;
	for (struct watched *entry; (entry = watched_entry(function));) {
		uintptr_t found = 0;

		if (atomic_compare_exchange_strong(&entry->function, &found,
						   function) ||
		    found == function)
			return;
	}
}

USUAL struct open_call *entry_for(struct open_calls *open, uintptr_t sp,
				  uintptr_t function, bool may_be_free)
{
	const uint64_t first = hash_pair(function, sp);

	for (uint64_t i = 0; open && i < OPEN_WINDOW; i++) {
		struct open_call *call = &open->calls[(first + i) & open->mask];

		if (call->sp == sp ? call->function == function
				   : may_be_free && !call->sp)
			return call;
	}
	return NULL;
}

RARE bool grow_open_calls(void)
{
	const struct open_calls *old = local.thread->open;
	const uint64_t count =
		old ? (old->mask + 1) * OPEN_GROWTH : FIRST_OPEN_CALLS;
	struct open_calls *open =
		count <= MOST_OPEN_CALLS
			? thread_take(sizeof(*open) +
				      count * sizeof(*open->calls))
			: NULL;

	if (!open)
		return false;
	open->mask = count - 1;
	for (uint64_t i = 0; old && i <= old->mask; i++) {
		const struct open_call *call = &old->calls[i];
		struct open_call *entry =
			call->sp ? entry_for(open, call->sp, call->function,
					     true)
				 : NULL;

		if (entry)
			*entry = *call;
	}
	local.thread->open = open;
	return true;
}

void call_open(uintptr_t sp, uintptr_t function, struct arena_arc *arc)
{
	struct open_call *call;

	while (!(call = entry_for(local.thread->open, sp, function, true)))
		if (!grow_open_calls()) {
			counting.arena->untimed++;
			return;
		}
	call->sp = sp;
	atomic_signal_fence(memory_order_seq_cst);
	call->function = function;
	call->arc = arc;
	call->start = read_ticks();
}

struct open_call *call_find(uintptr_t sp, uintptr_t function)
{
	return entry_for(local.thread->open, sp, function, false);
}

RARE void *part_new(_Atomic uint32_t *offset, size_t bytes)
{
	void *part = thread_take(bytes);
	uint32_t found = 0;

	return !part || atomic_compare_exchange_strong(offset, &found,
						       arena_offset(part))
		       ? part
		       : arena_at(found);
}

// The part that an offset leads to, which is made if it is not yet there.
USUAL void *part_at(_Atomic uint32_t *offset, size_t bytes)
{
	const uint32_t found = *offset;

	return found ? arena_at(found) : part_new(offset, bytes);
}

void call_close(struct open_call *call, uint64_t now)
{
	struct arena_arc *arc = call->arc;
	const uint64_t start = call->start;

	atomic_signal_fence(memory_order_seq_cst);
	call->sp = 0;

	// Two processors' counters may differ slightly.
	const uint64_t ticks = now - MIN(now, start);
	const int octave = MIN(64 - __builtin_clzll(ticks | (OCTAVE_BINS - 1)) -
				       OCTAVE_BITS,
			       OCTAVES - 1);
	struct arena_lengths *lengths =
		start && now ? part_at(&arc->lengths, sizeof(*lengths)) : NULL;
	_Atomic uint64_t *bins = lengths ? part_at(&lengths->octaves[octave],
						   OCTAVE_BINS * sizeof(*bins))
					 : NULL;

	if (!bins) {
		counting.arena->untimed++;
		return;
	}
	if (~ticks > lengths->inverted_least)
		lengths->inverted_least = ~ticks;
	if (ticks >= lengths->most) {
		lengths->most = ticks;
		lengths->slowest_at = start;
	}
	count_one(&bins[(ticks >> MAX(octave - 1, 0)) % OCTAVE_BINS]);
}

// The stack has grown since the call began, as by alloca, or has shrunk before
// a jump to the hook. Then a nearer call above is the function's caller.
RARE struct open_call *nearest_call(uintptr_t sp, uintptr_t function,
				    uintptr_t from, bool has_jumped)
{
	struct open_calls *open = local.thread->open;
	struct open_call *nearest = NULL;
	uintptr_t least = INTPTR_MAX;

	for (uint64_t i = 0; open && i <= open->mask; i++) {
		struct open_call *call = &open->calls[i];
		const uintptr_t distance = has_jumped || call->sp < sp
						   ? sp - call->sp
						   : call->sp - sp;

		if (call->sp && call->function == function &&
		    distance < least && call->arc && call->arc->from == from) {
			nearest = call;
			least = distance;
		}
	}
	return nearest;
}

// The entry is null if the function had no room among those that are watched.
static __attribute__((noinline, flatten)) void
leave_function(uintptr_t sp, uintptr_t function, uintptr_t from,
	       bool has_jumped, struct watched *entry)
{
	if (!local_is_current() && !local_refresh())
		return;

	const uint64_t now = read_ticks();
	struct open_call *call = call_find(
		sp - (has_jumped && entry ? entry->frame_bytes : 0), function);

	if (!call || !call->arc || call->arc->from != from)
		call = nearest_call(sp, function, from, has_jumped);
	if (!call)
		return;
	if (has_jumped && entry && entry->frame_bytes != sp - call->sp)
		entry->frame_bytes = sp - call->sp;
	call_close(call, now);
}

void our_enter(void *function, void *from) REPLACES(__cyg_profile_func_enter);
__attribute__((flatten)) void our_enter(void *function, void *from)
{
	struct arena_arc *arc = arc_count(
		(uintptr_t)__builtin_return_address(0), (uintptr_t)from,
		(uintptr_t)function, HOOK_INSTRUMENTED);

	if (arc && arc->is_timed)
		call_open((uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)function,
			  arc);
	if (counting.next_enter)
		counting.next_enter(function, from);
}

void our_exit(void *function, void *from) REPLACES(__cyg_profile_func_exit);
void our_exit(void *function, void *from)
{
	struct watched *entry =
		watches_any ? watched_entry((uintptr_t)function) : NULL;

	if (entry ? entry->function != 0 : watches_any)
		leave_function((uintptr_t)__builtin_dwarf_cfa(),
			       (uintptr_t)function, (uintptr_t)from,
			       __builtin_return_address(0) == from, entry);
	if (counting.next_exit)
		counting.next_exit(function, from);
}
