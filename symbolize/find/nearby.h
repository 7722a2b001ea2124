// The files in a project's folders, below and beside that of a profile.
#pragma once

#include "base/string_vec.h"

// The bounds of one search, which docs/symbols.md states.
enum {
	NEARBY_LEVELS_DOWN = 4,
	NEARBY_LEVELS_UP = 2,
	NEARBY_SOURCE_LEVELS_UP = 6,
	NEARBY_FOLDERS = 200,
	NEARBY_ENTRIES = 10000,
};

// Appends those that could be programs or libraries by their names, the ones in
// build folders first. It opens none, and leaves out the folder's own.
void nearby_list(const char *folder, string_vec *paths_out);
// Appends a folder and those above it in its project, each empty or with a
// slash at its end.
void nearby_parents(const char *folder, unsigned levels, string_vec *paths_out);
