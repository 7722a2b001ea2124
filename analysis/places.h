// Elapsed time by who spent it on what. A wait's leaf is always the C library's
// wrapper, so time goes to the innermost function of the program's own.
#pragma once

#include "analysis/threads.h"

struct place_time {
	// A function's name; failing that its module's, or its thread's.
	str_id who;
	// What keeps functions of one name apart.
	uint32_t function;
	str_id syscall;
	// Runnable time after a wake-up counts as part of the wait.
	enum state state;
	// 1 for the time of idle threads.
	uint32_t idle;
	uint32_t unused;

	// Not part of the key.
	uint64_t ns;
};

typedef VEC(struct place_time) place_time_vec;

// Appends an event's places, the longest first. The profile must be symbolized.
void places_rank(struct profile *prof, uint32_t event,
		 const struct thread_times *threads,
		 place_time_vec *places_out);
