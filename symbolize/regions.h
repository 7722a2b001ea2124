// The OpenMP regions that clang leaves without the name of their function.
#pragma once

#include "symbolize/find/binary.h"

bool is_outlined_region(const char *name);
// The linkage name of the function that holds such a region, or null.
const char *region_holder(struct binary *binary, const struct symbol *region);
