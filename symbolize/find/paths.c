#include "symbolize/find/paths.h"

#include "base/buffer.h"

void paths_clear(struct path_list *paths)
{
	vec_each (path, &paths->list)
		free(*path);
	vec_clear(&paths->list);
}

void paths_add(struct path_list *paths, const char *format, ...)
{
	struct buffer path = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);
	vec_push(&paths->list, buffer_take(&path));
}
