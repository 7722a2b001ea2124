// Counts and times the calls that go through a wrapper.
//
// A timed call is made from a stub, with the stack just as the caller left it.
// Each call site has a stub of its own, whose code and unwind rules lead
// back there. So a return, an exception or a longjmp needs nothing that a hook
// has remembered.
#include "record/calls/preload/hooks.h"

enum {
	SITE_WINDOW = 256,
	// Of functions that pass a call on by a jump, and so return together.
	MOST_CHAINED = 8,
};

// Where each stub returns to. It is a hash table, and no entry ever changes.
extern _Atomic uintptr_t sites[SITES] __attribute__((visibility("hidden")));

static bool has_other_unwinder;

// The libunwind of nongnu.org takes a stub for the end of the stack, so an
// exception that it throws would find no handler. libgcc's and LLVM's go on.
void library_check_unwinder(void)
{
	const struct range *thrower =
		range_at((uintptr_t)first_named("_Unwind_RaiseException"));

	has_other_unwinder =
		thrower &&
		thrower == range_at((uintptr_t)first_named("_U_dyn_register"));
}

uintptr_t true_return(uintptr_t from)
{
	const uintptr_t site = (from - (uintptr_t)return_stubs) / STUB_BYTES;

	return site < SITES ? sites[site] : from;
}

// Zero if there is no room.
static uintptr_t stub_for(uintptr_t from)
{
	for (uint64_t i = 0; i < SITE_WINDOW; i++) {
		const uint64_t site = (hash_pair(0, from) + i) % SITES;
		uintptr_t found = 0;

		if (atomic_compare_exchange_strong(&sites[site], &found,
						   from) ||
		    found == from)
			return (uintptr_t)return_stubs + site * STUB_BYTES;
	}
	return 0;
}

static const struct import *import_of(const struct arena_arc *arc)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): library_enter put it there
	return (const struct import *)arc->function;
}

// A call may never return, so until the loader has bound the function, its name
// has to do. It also does where this library stands in the C library's place.
static void find_callee(struct arena_arc *arc, bool has_returned)
{
	const struct import *import = import_of(arc);
	const uintptr_t target = import->target;

	arc->is_bound = has_returned || target != import->unbound;

	const uintptr_t callee = arc->is_bound && !is_own_code(target)
					 ? target
					 : import->namesake;

	arc->callee = callee ? file_addr_of(callee) : 0;
}

void library_describe(struct arena_arc *arc)
{
	arc->name_hash = import_of(arc)->name_hash;
	arc->is_timed =
		import_of(arc)->kind == CHOICE_TIME && !has_other_unwinder;
	if (arc->is_timed && true_return(arc->from) == arc->from && arc->from)
		arc->stub = stub_for(arc->from);
}

// Calls that share a return are told apart by their place in the chain.
static void open_chained(uintptr_t sp, struct arena_arc *arc)
{
	for (uintptr_t link = 1; link <= MOST_CHAINED; link++)
		if (!call_find(sp, link)) {
			call_open(sp, link, arc);
			return;
		}
	counting.arena->untimed++;
}

static void open_first(uintptr_t sp, struct arena_arc *arc)
{
	// A chain that was left by a longjmp or an exception is still there.
	if (call_find(sp, 1))
		for (uintptr_t link = 1; link <= MOST_CHAINED; link++) {
			struct open_call *call = call_find(sp, link);

			if (call)
				call->sp = 0;
		}
	call_open(sp, 0, arc);
}

struct onward library_enter(uint32_t index, uintptr_t sp, uintptr_t from)
{
	const struct import *import = &imports[index];
	const uintptr_t target = import->target;
	struct arena_arc *arc = arc_count((uintptr_t)import, from,
					  (uintptr_t)import, HOOK_LIBRARY);

	if (arc && !arc->is_bound)
		find_callee(arc, false);
	if (!arc || !arc->is_timed)
		return (struct onward){ target, 0 };
	if (arc->stub)
		open_first(sp, arc);
	else if (true_return(from) != from)
		open_chained(sp, arc);
	else
		counting.arena->untimed++;
	return (struct onward){ target, arc->stub };
}

void library_leave(uintptr_t sp)
{
	if (!local_is_current() && !local_refresh())
		return;

	const uint64_t now = read_ticks();
	struct open_call *call;

	for (uintptr_t link = 0; (call = call_find(sp, link)); link++) {
		struct arena_arc *arc = call->arc;

		call_close(call, now);
		if (!arc->is_bound)
			find_callee(arc, true);
	}
}
