/* The header's rate is not the rate at which samples were taken.
 *   cc -O1 -pg rate.c -o rate && time ./rate 1 && gprof -bp rate
 * The argument is the new ITIMER_PROF interval in microseconds:
 *   1      one sample per kernel tick, as old glibc asked: inflated by HZ/100
 *   50000  deflated 5 times
 *   0      timer stopped
 * Truth: before 0.2 s, after 0.8 s. With a second argument the timer is
 * changed at once, so that both are scaled alike. */
#include "burn.h"
#include <stdlib.h>
#include <sys/time.h>
KEEP void before(void)
{
	burn(0.2);
}
KEEP void after(void)
{
	burn(0.8);
}
int main(int argc, char **argv)
{
	long us = argc > 1 ? atol(argv[1]) : 1;
	struct itimerval t = { { 0, us }, { 0, us } };
	if (argc > 2)
		setitimer(ITIMER_PROF, &t, 0);
	before();
	setitimer(ITIMER_PROF, &t, 0);
	after();
	print_truth();
	return 0;
}
