// Elapsed time as sentences: which of the program's own functions spent it, and
// on what. "update_cache" and "waiting for cache_lock, held by rebuilder in
// rebuild_cache" make one.
#pragma once

#include "analysis/threads.h"

struct place_time {
	// The innermost own function; zero where the stack has none.
	uint32_t function;
	// Its plain name, or else "thread NAME"; and the words that follow.
	str_id who, doing;
	enum state state;
	// It is the time of idle threads.
	bool is_idle;
	// It is a wait for a child or a thread to end, which only repeats that
	// one's own time.
	bool is_repeat;
	uint64_t ns;
};

typedef VEC(struct place_time) place_time_vec;

// Appends an event's places, the longest first. Their words are interned in the
// profile. Unless it is null, `place_of_row_out` gets for each of the profile's
// rows the index of its place, or TABLE_NONE for another event's.
void places_rank(struct profile *prof, uint32_t event,
		 const struct thread_times *threads, place_time_vec *places_out,
		 u32_vec *place_of_row_out);
