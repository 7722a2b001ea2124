#include "core/base.h"

#include <stdarg.h>
#include <stdio.h>

void *xcheck(void *allocated)
{
	if (!allocated) {
		fputs("profkit: out of memory\n", stderr);
		exit(2);
	}
	return allocated;
}

void free_indirect(void *pointer_to_pointer)
{
	void *pointer = NULL;

	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ? count : 1, size));
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return xcheck(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return xcheck(strndup(text, len));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text = NULL;

	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	return xcheck(len < 0 ? NULL : text);
}
