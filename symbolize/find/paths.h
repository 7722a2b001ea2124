// Paths that a list owns.
#pragma once

#include "base/vec.h"

struct path_list {
	VEC(char *) list;
};

void paths_clear(struct path_list *paths);
void paths_add(struct path_list *paths, const char *format, ...) PRINTF(2, 3);
