// The functions that a picture shows, with their names and their kinds.
#pragma once

#include "model/profile.h"

// What pictures tell apart by colour.
enum time_kind {
	// The whole profile, or a key's value that stands before its stacks.
	TIME_ROOT,
	TIME_OWN,
	TIME_LIBRARY,
	TIME_KERNEL,
	TIME_HIDDEN_KERNEL,
	TIME_UNNAMED,
	// A runtime keeps its CPU busy while it waits.
	TIME_SPINNING,
	TIME_RUNNABLE,
	TIME_BLOCKED,
	// These are in no row.
	TIME_UNSAMPLED,
	TIME_UNSEEN_WAIT,
	TIME_KIND_COUNT,
};

static inline bool time_kind_is_wait(enum time_kind kind)
{
	return kind == TIME_RUNNABLE || kind == TIME_BLOCKED;
}

// Its text is escaped for the terminal.
struct picture_function {
	// The caption, of which the first `name_len` bytes are the name. The
	// rest tells functions of one name apart.
	const char *caption;
	size_t name_len;
	// The same with a short name, from picture_functions_shorten.
	char *label;
	char *module;
	enum time_kind kind;
	bool is_own, could_be_any;
	// It was seen only as inlined into others.
	bool is_inlined;
	bool never_jumps;
};

// All zeros is an empty set.
struct picture_functions {
	// The first stands for the whole profile.
	VEC(struct picture_function) list;
	// An id is an index into the list.
	struct strings captions;
};

void picture_functions_clear(struct picture_functions *set);

// Adds the functions of a profile's rows. `ids` is indexed by function, and
// gets the index in the set of each one that has none yet.
void picture_functions_add(struct picture_functions *set,
			   const struct profile *prof, uint32_t *ids);
// Adds what --mine makes of a stack without own code that ends in that
// function.
uint32_t picture_functions_rest(struct picture_functions *set, uint32_t id,
				const char *name, enum time_kind kind);
// Gives each its label, once all are there.
void picture_functions_shorten(struct picture_functions *set);
