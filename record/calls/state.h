// What the files of the call counter share.
#pragma once

#include "record/calls/counter.h"

// A reading of the hooks' clock and of CLOCK_MONOTONIC.
struct moment {
	uint64_t ticks, ns;
};

struct known_import {
	uint64_t name_hash;
	// Not part of the key.
	str_id symbol;
	bool was_called_untimed;
};

struct thread_labels {
	pid_t tid;
	// Its process's name, which changes at exec; zero for the latest.
	str_id program;

	// Not part of the key.
	str_id thread;
	uint32_t labels;
};

struct known_object {
	uint32_t module;
	// Where its answer lies in the arena.
	uint32_t choices, choice_count;
};

struct call_counter {
	const struct call_request *request;
	struct live_code *code;
	struct run_account *run;

	int fd;
	struct arena *arena;
	size_t arena_bytes;
	bool has_counter;
	struct moment start;
	// What reading the clock adds to the length of a call.
	double reading_ticks;

	// By their numbers in the arena.
	VEC(struct known_object) objects;
	TABLE(struct known_import) imports;
	TABLE(struct thread_labels) labels;
	// The offsets of the threads that have no rows yet.
	u32_vec threads;
	unwrapped_vec unwrapped;
};

// Null unless so many bytes at that offset lie among the arena's parts.
static inline void *counter_part(const struct call_counter *counter,
				 uint64_t offset, uint64_t bytes)
{
	return offset >= sizeof(struct arena) && offset % 8 == 0 &&
			       offset + bytes <= counter->arena_bytes
		       ? (char *)counter->arena + offset
		       : NULL;
}

// A list with more items than this has been damaged into a loop.
static inline size_t counter_most_items(const struct call_counter *counter)
{
	return MIN(counter->arena->used_bytes + 0, counter->arena_bytes) / 64;
}

// Null if no object was told of it.
static inline struct known_import *
counter_import(const struct call_counter *counter, uint64_t name_hash)
{
	const struct known_import key = { .name_hash = name_hash };

	return table_get_before(&counter->imports, &key, symbol);
}

// rows.c: `now` gives the rate of the hooks' clock.
void counter_add_rows(struct call_counter *counter,
		      const struct arena_thread *thread, struct moment now);
