/* Samples outside the executable are dropped without a trace.
 *   cc -O1 -pg -fno-builtin shlib.c -o shlib -lm && ./shlib && gprof -bp shlib
 * Add -static to see the missing time.
 * Truth: own_work 0.2 s; 0.8 s goes to memset in the C library. */
#include "burn.h"
#include <string.h>
static char buffer[1 << 20];
KEEP void own_work(void)
{
	burn(0.2);
}
KEEP void library_work(void)
{
	double end = cpu_s() + 0.8;
	while (cpu_s() < end)
		for (int i = 0; i < 20; i++)
			memset(buffer, i, sizeof buffer);
}
int main(void)
{
	own_work();
	library_work();
	print_truth();
	return 0;
}
