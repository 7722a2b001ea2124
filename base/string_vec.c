#include "base/string_vec.h"

void string_vec_clear(string_vec *list)
{
	vec_each (text, list)
		free(*text);
	vec_clear(list);
}

void string_vec_add(string_vec *list, const char *format, ...)
{
	vec_push(list, FORMAT_ARGS(format));
}

static int compare_strings(const void *a, const void *b, void *unused)
{
	(void)unused;
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void string_vec_sort(string_vec *list)
{
	vec_sort(list, compare_strings, NULL);
}
