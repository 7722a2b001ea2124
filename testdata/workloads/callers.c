/* Wrong and missing callers in the call graph.
 *   cc -O2 -pg callers.c -o callers && ./callers && gprof -bq callers
 * Truth: main calls relay, which calls target 1000 times in all (a tail call,
 * so gprof credits main); compare is called by qsort as often as printed
 * (a caller outside the executable, so no arc is recorded). */
#include "burn.h"
#include <stdlib.h>
static long compares;
KEEP void target(void)
{
	spin(100000);
}
KEEP void relay(void)
{
	target();
}
KEEP int compare(const void *a, const void *b)
{
	compares++;
	spin(20000);
	return *(const int *)a - *(const int *)b;
}
int main(void)
{
	int v[1000];
	for (int i = 0; i < 1000; i++) {
		v[i] = i * 7919 % 1000;
		relay();
	}
	qsort(v, 1000, sizeof *v, compare);
	fprintf(stderr, "truth: compare %ld calls\n", compares);
	return 0;
}
