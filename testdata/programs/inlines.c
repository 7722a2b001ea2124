// Inlined calls, whose lines are marked. Link it with inlines_main.c.
#include "inlines.h"

static inline __attribute__((always_inline)) void outer(int count)
{
	inner(count); // outer
}

void host(int count)
{
	outer(count); // host
	__asm__ volatile("");
}
