// Functions of scripts, which profilers know by a name and a place in a file.
// The file is their module.
#pragma once

#include "model/profile.h"
#include "model/runtime.h"

struct interpreted {
	// With no file, it is a name and no more.
	struct span name, file;
	// Where it starts, which tells it from others of its name; zero if
	// unknown.
	uint32_t first_line, first_column;
	// The line that the frame is at.
	uint32_t line;

	// Left by interpreted_locate.
	uint32_t location;
};

typedef VEC(struct interpreted) interpreted_vec;

// Takes all of an input's functions, repeated or not. One that has no name of
// its own, or shares it within its file, is called "NAME:LINE".
MUST_CHECK struct error *interpreted_locate(struct profile *prof,
					    interpreted_vec *list);
