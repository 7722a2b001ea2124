/* Shared by the cases: burn a known amount of thread CPU time in the
 * calling function itself, and print the process's true totals. */
#ifndef BURN_H
#define BURN_H
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define HELPER \
	static inline __attribute__((always_inline, no_instrument_function))

HELPER double clock_s(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}
HELPER double cpu_s(void)
{
	return clock_s(CLOCK_THREAD_CPUTIME_ID);
}

HELPER void spin(unsigned long n)
{
	unsigned long x = 1;
	while (n--) {
		x = x * 5 + 1;
		__asm__ volatile("" : "+r"(x));
	}
}
/* Reads the CPU clock seldom. Each read lets the scheduler switch tasks between
 * two ticks, so a program that polls it on a shared CPU misses half its ticks. */
HELPER void burn(double seconds)
{
	double end = cpu_s() + seconds;
	for (double left = seconds; left > 0; left = end - cpu_s()) {
		double until = clock_s(CLOCK_MONOTONIC) + left;
		do
			spin(500000);
		while (clock_s(CLOCK_MONOTONIC) < until);
	}
}
HELPER void print_truth(void)
{
	struct rusage r;
	getrusage(RUSAGE_SELF, &r);
	fprintf(stderr, "truth: user %.3f sys %.3f\n",
		r.ru_utime.tv_sec + r.ru_utime.tv_usec * 1e-6,
		r.ru_stime.tv_sec + r.ru_stime.tv_usec * 1e-6);
}
#endif
