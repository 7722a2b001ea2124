/* A stack deeper than perf records.
 *   cc -O1 -fno-omit-frame-pointer deep.c -o deep && perf record -g ./deep
 * Truth: main calls descend 400 deep, and all the time is at the bottom. */
#include "burn.h"
static volatile int unwound;
KEEP void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		burn(0.4);
	unwound++;
}
int main(void)
{
	descend(400);
	return 0;
}
