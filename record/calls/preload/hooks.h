// What `record --calls` adds to the timers' library: the hooks that -pg and
// -finstrument-functions call, and wrappers for functions of shared libraries.
//
// A hook may run in a signal handler, or in the middle of another hook. So it
// takes no lock and calls nothing of the C library's, and this code is built to
// use no vector register. The program never depends on what a hook remembers:
// after a longjmp, or on another stack, at worst a call is not timed.
#pragma once

#include <time.h>

#include "record/calls/arena.h"
#include "record/calls/preload/layout.h"
#include "record/timer/preload/preload.h"

#pragma GCC visibility push(hidden)

struct counting {
	// Null if the recording cannot be reached.
	struct arena *arena;
	_Atomic size_t arena_bytes;
	// It would now be fatal to read the clock.
	atomic_bool has_no_clock;
	// What was called before the C library was ready.
	_Atomic uint64_t early_calls;
	// The hooks of -finstrument-functions, if a library has its own.
	void (*next_enter)(void *, void *), (*next_exit)(void *, void *);
	char program[PROGRAM_NAME_BYTES];
};

extern struct counting counting;

// A thread's arcs by their keys. It always has a free slot.
struct arc_index {
	uint64_t mask, count;
	struct arena_arc *_Atomic slots[];
};

struct counted_thread {
	struct arena_thread shared;
	// The free part of its last block: the end, above the start.
	_Atomic uint64_t room;
	struct open_calls *open;
};

struct local {
	// The rest is good while this is the process's epoch.
	uint64_t epoch;
	struct arc_index *index;
	struct counted_thread *thread;
};

extern __thread struct local local __attribute__((tls_model("initial-exec")));
// Only the first is used. It changes when code is unloaded, and is zero in a
// new child, for which the kernel clears these pages.
extern _Atomic uint64_t epoch[];

static inline void *arena_at(uint64_t offset)
{
	return (char *)counting.arena + offset;
}

static inline uint32_t arena_offset(const void *part)
{
	return (uint32_t)((const char *)part - (char *)counting.arena);
}

static inline bool may_call_kernel(void)
{
	return !process.is_filtered && !process.may_set_filter;
}

// A signal cannot divide it, and no other thread has the counter.
static inline void count_one(_Atomic uint64_t *counter)
{
#if defined(__x86_64__)
	__asm__("incq %0" : "+m"(*(uint64_t *)counter));
#else
	atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
#endif
}

static inline uint64_t hash_pair(uintptr_t first, uintptr_t second)
{
	return (second + 8 * first) * HASH_FACTOR >> HASH_SHIFT;
}

// memory.c

// Maps the arena, once; false if there is none.
bool counting_open(void);
// Brings `local` up to date; false if this thread cannot count.
bool local_refresh(void);
// Zeros that last as long as the thread; null if there is no room.
void *thread_take(size_t bytes);
// The offset of a block with zeros after its head, or zero.
uint32_t block_take(uint32_t size_class);

// objects.c

// Code that is mapped.
struct range {
	uintptr_t start, end;
	// That of its start.
	uint64_t file_addr;
	atomic_bool is_live;
	bool is_wrapped;
	_Atomic uint32_t seen_in;
};

// Reads the process's mappings again.
void ranges_read(void);
// Null if nothing is known to be there.
struct range *range_at(uintptr_t addr);
// Both give a file address. The second reads the mappings again if it must.
uint64_t known_file_addr(uintptr_t addr);
uint64_t file_addr_of(uintptr_t addr);
// The recorder's answer for the object of a file address, which it waits for;
// null if there is none.
const struct arena_object *answer_for(uint64_t file_addr);
struct arena_choice *choice_in(const struct arena_object *object, uint64_t key);

// count.c

// Null if there is no room for it, and the call has been counted as lost.
struct arena_arc *arc_add(uintptr_t at, uintptr_t from, uintptr_t function,
			  enum hook hook);
// Retires the thread's arcs whose code has been unloaded.
void arcs_check(void);
// For the assembly.
void count_mcount(uintptr_t at, uintptr_t from);

static inline bool local_is_current(void)
{
	const uint64_t now = epoch[0];

	return now && local.epoch == now;
}

static inline struct arena_arc *arc_find(uintptr_t at, uintptr_t from,
					 uintptr_t function)
{
	if (!local_is_current())
		return NULL;

	const struct arc_index *index = local.index;

	for (uint64_t slot = hash_pair(at, from);; slot++) {
		struct arena_arc *arc =
			atomic_load_explicit(&index->slots[slot & index->mask],
					     memory_order_relaxed);

		if (!arc || (arc->at == at && arc->from == from &&
			     arc->function == function))
			return arc;
	}
}

// Counts one call; null as for arc_add.
static inline struct arena_arc *arc_count(uintptr_t at, uintptr_t from,
					  uintptr_t function, enum hook hook)
{
	struct arena_arc *arc = arc_find(at, from, function)
					?: arc_add(at, from, function, hook);

	if (arc)
		count_one(&arc->calls);
	return arc;
}

// timing.c

// A call that has begun. No two that are open have the same key, even on
// several stacks, so one that never returned is simply replaced.
struct open_call {
	// The key; `sp` is zero in a free entry.
	uintptr_t sp, function;
	struct arena_arc *arc;
	uint64_t start;
};

// Has the exit hook look for calls of that function.
void function_watch(uintptr_t function);
void call_open(uintptr_t sp, uintptr_t function, struct arena_arc *arc);
// Null if there is no such call.
struct open_call *call_find(uintptr_t sp, uintptr_t function);
void call_close(struct open_call *call, uint64_t now);

// Zero if the clock cannot be read.
static inline uint64_t read_ticks(void)
{
	if (__builtin_expect(counting.arena->has_counter, true))
		return counting.has_no_clock ? 0 : read_counter();
	return may_call_kernel() ? read_clock(CLOCK_MONOTONIC) : 0;
}

// wrap.c

// A function of a shared library, as the entry stub of that index calls it.
struct import {
	// The loader binds this in place of the object's own slot.
	_Atomic uintptr_t target;
	// The target while it may still lead to the loader; else zero.
	uintptr_t unbound;
	uint64_t name_hash;
	// The first function of that name, other than this library's; or zero.
	uintptr_t namesake;
	enum choice_kind kind;
};

extern struct import imports[IMPORTS];
// In the assembly, with STUB_BYTES for each import and each site.
extern const char entry_stubs[], return_stubs[];

static inline bool is_own_code(uintptr_t addr)
{
	return range_at(addr) == range_at((uintptr_t)entry_stubs);
}

// Wraps the chosen functions in the objects that are new. It calls the C
// library, so it is not for hooks.
void wrap_new_objects(void);

// library.c

// The address that a call will return to in the end.
uintptr_t true_return(uintptr_t from);
// Called when an object is new, with the loader's lock held.
void library_check_unwinder(void);
// Fills in what a new arc of HOOK_LIBRARY needs.
void library_describe(struct arena_arc *arc);

// For the assembly. The call goes to `target`, from `stub` if that is set.
struct onward {
	uintptr_t target, stub;
};
struct onward library_enter(uint32_t index, uintptr_t sp, uintptr_t from);
void library_leave(uintptr_t sp);

#pragma GCC visibility pop
