/* gprof shares a callee's time among callers by call count.
 *   cc -O1 -pg equalcost.c -o equalcost && ./equalcost && gprof -bq equalcost
 * Truth: expensive causes 0.9 s in 1 call, cheap about 0.1 s in 99 calls. */
#include "burn.h"
KEEP void work(double s)
{
	burn(s);
}
KEEP void expensive(void)
{
	work(0.9);
}
KEEP void cheap(void)
{
	for (int i = 0; i < 99; i++)
		work(0.0005);
}
int main(void)
{
	double a = cpu_s();
	expensive();
	double b = cpu_s();
	cheap();
	fprintf(stderr, "truth: expensive %.3f cheap %.3f\n", b - a,
		cpu_s() - b);
	return 0;
}
