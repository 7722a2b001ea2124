// A list of strings that it owns. All zeros is an empty one.
#pragma once

#include "base/vec.h"

typedef VEC(char *) string_vec;

void string_vec_clear(string_vec *list);
void string_vec_add(string_vec *list, const char *format, ...) PRINTF(2, 3);
// In the order of strcmp.
void string_vec_sort(string_vec *list);
