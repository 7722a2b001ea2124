// The profiles among a folder's files.
#pragma once

#include "base/vec.h"

struct folder_profiles {
	// By name order.
	VEC(char *) paths;
	// How many other files there were.
	size_t passed_over;
};

// Adds those in a folder and below it, but not in hidden folders. A file counts
// if it begins as a profile does, or has a name that only profiles have. Any
// other path than a folder's, and a perf.data that is one, is added as it is.
void folder_profiles_add(struct folder_profiles *found, const char *path);
void folder_profiles_clear(struct folder_profiles *found);
