/* Work in step with the kernel tick.
 *   cc -O1 -pg alias.c -o alias && ./alias && gprof -bp alias
 * The coarse clock advances exactly at each tick. After each tick, dodger runs
 * for 3/4 of a tick and victim for the rest, so every tick finds victim.
 * Truth: printed, about 75% dodger. */
#include "burn.h"
KEEP void dodger(double until)
{
	while (clock_s(CLOCK_MONOTONIC) < until)
		spin(20000);
}
KEEP void victim(void)
{
	double tick = clock_s(CLOCK_MONOTONIC_COARSE);
	while (clock_s(CLOCK_MONOTONIC_COARSE) == tick)
		spin(20000);
}
int main(void)
{
	struct timespec res;
	double in_dodger = 0;
	clock_getres(CLOCK_MONOTONIC_COARSE, &res);
	while (cpu_s() < 1.5) {
		victim();
		double start = cpu_s();
		dodger(clock_s(CLOCK_MONOTONIC) + res.tv_nsec * 0.75e-9);
		in_dodger += cpu_s() - start;
	}
	fprintf(stderr, "truth: tick %ld ns, dodger %.3f of %.3f\n",
		res.tv_nsec, in_dodger, cpu_s());
	return 0;
}
