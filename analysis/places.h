// Elapsed time as sentences: which of the program's own functions spent it, and
// on what. "update_cache" and "waiting for cache_lock, held by rebuilder in
// rebuild_cache" make one.
#pragma once

#include "analysis/threads.h"

// In a list of these, the first whose share is reached holds. It ends with one
// that has no words.
struct share_words {
	double least;
	const char *words;
};

// What leads to the holder's function, by its share of the holder's time.
extern const struct share_words place_held_in[];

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

	// What `doing` is made of, for whoever says it of a part of the time:
	// the words without any object, what several objects are called, what
	// follows the object, and what leads to the holder.
	str_id bare, ending;
	const char *plural;
	const struct share_words *held;
};

// A part of a place with one object and one holder, each as a sentence says it
// or zero.
struct place_part {
	uint32_t place;
	str_id object, holder, holder_function;
};

// All zeros is an empty one.
struct places {
	// The longest first.
	VEC(struct place_time) all;
	VEC(struct place_part) parts;
	// For each of the profile's rows, one more than the index of its part;
	// zero for another event's.
	uint32_t *part_of_row;
};

// The words are interned in the profile.
struct places places_of(struct profile *prof, uint32_t event,
			const struct thread_times *threads);
void places_clear(struct places *places);
