// The memory in which the preloaded library counts calls. The recorder owns it,
// so counts outlive _exit, exec and a crash.
//
// Its parts refer to each other by their offsets, where zero is "none". The
// recorded program can write all over it, so the recorder checks each.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// In the library's folder, a link that leads to this memory.
#define ARENA_LINK "calls"
#define ARENA_MAGIC UINT64_C(0x70726f6663616c31)

enum {
	// Only what is used takes memory.
	ARENA_MOST_BYTES = 1 << 30,
	ARENA_OBJECTS = 1 << 14,
	// Each class of block is twice the size of the one before.
	LEAST_BLOCK_BYTES = 4096,
	BLOCK_CLASSES = 16,
	// Each doubling of a call's length has so many bins, whose middles are
	// then within 3.2% of every length in them.
	OCTAVE_BITS = 4,
	OCTAVE_BINS = 1 << OCTAVE_BITS,
	OCTAVES = 52,
	// A file address is an object's number from 1, above an offset in its
	// file. With no object, it is a run-time address.
	FILE_OFF_BITS = 48,
	PROGRAM_NAME_BYTES = 16,
	STUB_BYTES = 16,
};

struct arena {
	uint64_t magic;
	// The inode of the recorder's PID namespace.
	uint64_t pid_namespace;
	// Whether any call is to be timed, and whether by read_counter. If not,
	// the ticks are CLOCK_MONOTONIC's nanoseconds.
	uint8_t times_calls, has_counter;
	// No more answers will come.
	_Atomic uint8_t is_closed;
	_Atomic uint32_t used_bytes;
	// Lists of what the recorder has not yet seen.
	_Atomic uint32_t new_threads, new_objects;
	// Calls for which there was no room.
	_Atomic uint64_t uncounted, untimed;
	// A list for each class. The upper half changes with every use.
	_Atomic uint64_t free_blocks[BLOCK_CLASSES];
	// A hash table of struct arena_object.
	_Atomic uint32_t objects[ARENA_OBJECTS];
};

// The rest of a free one is zeros.
struct arena_block {
	_Atomic uint32_t next;
	uint32_t size_class;
};

enum choice_kind {
	CHOICE_TIME,
	// A function that looks at its own return address.
	CHOICE_COUNT,
	// One that cannot even be counted safely.
	CHOICE_LEAVE,
};

// Why calls of a function in a shared library go unseen.
enum refusal {
	REFUSAL_NONE,
	// Its address is also used as a value, which must not change.
	REFUSAL_POINTER,
	REFUSAL_PROTECTED,
	REFUSAL_CONVENTION,
	REFUSAL_NO_ROOM,
	REFUSAL_COUNT,
};

struct arena_choice {
	// An instrumented function's offset in the file, or the name_hash of a
	// function that the object calls through the loader's tables.
	uint64_t key;
	uint32_t kind;
	_Atomic uint32_t refusal;
};

// A program or a library.
struct arena_object {
	uint32_t next, number;
	// Of the first process that had it.
	int32_t pid;
	// The recorder has chosen its functions, and sorted them by key.
	_Atomic uint32_t is_answered;
	uint32_t choices, choice_count;
	uint64_t inode, identity;
	char path[];
};

// In ticks.
struct arena_lengths {
	// Inverted, so that zero is a start for both.
	uint64_t inverted_least, most;
	uint64_t slowest_at;
	// Each is an array of OCTAVE_BINS counts.
	_Atomic uint32_t octaves[OCTAVES];
};

enum hook {
	HOOK_MCOUNT,
	HOOK_INSTRUMENTED,
	HOOK_LIBRARY,
};

// One thread's calls from one call site to one function.
struct arena_arc {
	// The key, as run-time addresses: where the hook was called, where the
	// function returns to, and for HOOK_INSTRUMENTED the function.
	uintptr_t at, from;
	_Atomic uint64_t calls;
	uintptr_t function;

	// As file addresses: `from`, and the function. For HOOK_MCOUNT that is
	// `at`, and for HOOK_LIBRARY it may be zero until `is_bound`.
	uint64_t caller, callee;
	union {
		// `at`, which lies in another function if this was inlined.
		uint64_t host;
		uint64_t name_hash;
	};
	// The code through which a timed call of a library returns.
	uintptr_t stub;
	uint32_t next;
	_Atomic uint32_t lengths;
	uint8_t hook, is_timed, is_bound;
};

struct arena_thread {
	uint32_t next;
	// The second is zero if it could not be asked for.
	int32_t pid, tid;
	// Once no thread has these ids, its blocks can be used again.
	uint32_t has_true_ids;
	_Atomic uint32_t arcs, blocks;
	char program[PROGRAM_NAME_BYTES];
};

// No offset in a file has the highest bit.
static inline uint64_t name_hash(const char *name)
{
	uint64_t hash = 0;

	while (*name)
		hash = ((hash ^ hash >> 32) + (uint8_t)*name++) *
		       0x9e3779b97f4a7c15;
	return hash | UINT64_C(1) << 63;
}

static inline uint64_t read_counter(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t ticks;

	__asm__ volatile("isb\n mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return 0;
#endif
}

// Zero if there is no room below the limit.
static inline uint32_t arena_take(struct arena *arena, uint64_t bytes,
				  uint64_t limit)
{
	uint32_t used = arena->used_bytes;

	bytes = (bytes + 63) & ~UINT64_C(63);
	do
		if (used + bytes > limit)
			return 0;
	while (!atomic_compare_exchange_weak(&arena->used_bytes, &used,
					     used + (uint32_t)bytes));
	return used;
}

// The block must have been cleared.
static inline void arena_release(struct arena *arena, uint32_t offset,
				 uint32_t size_class)
{
	struct arena_block *block = (void *)((char *)arena + offset);
	_Atomic uint64_t *list = &arena->free_blocks[size_class];
	uint64_t first = *list;

	do
		block->next = (uint32_t)first;
	while (!atomic_compare_exchange_weak(
		list, &first, ((first >> 32) + 1) << 32 | offset));
}

// Where the stub at an address keeps the true return address; zero if that
// code is no stub's. The assembly files in preload/ define it.
static inline uint64_t stub_site(uint64_t stub, const uint32_t code[4])
{
#if defined(__aarch64__)
	return code[0] == 0xd63f0220 ? stub + 12 + code[3] : 0;
#else
	return code[0] == 0xf02454ff
		       ? stub + 10 + (code[1] >> 16 | code[2] << 16)
		       : 0;
#endif
}
