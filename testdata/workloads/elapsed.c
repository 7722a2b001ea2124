/* Elapsed time is ten times CPU time; which function holds it?
 * Build: cc -O2 -g elapsed.c -o elapsed        (add -pg for gprof)
 * Run:   ./elapsed [ROUNDS]      (default 10; a round lasts 0.3 s)
 * Truth: per round, compute() uses 30 ms of CPU (10%), wait_timer() sleeps
 *        150 ms in nanosleep (50%), wait_event() 90 ms in epoll_wait (30%)
 *        and backoff() 30 ms in nanosleep (10%). Two callers share nanosleep,
 *        so only a stack tells them apart. Nothing retries on EINTR: a
 *        profiler that interrupts the waits shortens the run. Measured
 *        figures go to stderr.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

#define NOINLINE __attribute__((noinline, noclone))
static volatile unsigned long sink;
static int ep, interrupted;

static double now(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

NOINLINE void compute(void)
{
	double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.030;
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		for (int i = 0; i < 200000; i++)
			sink += i;
}

NOINLINE void wait_timer(void)
{
	interrupted += nanosleep(&(struct timespec){ 0, 150000000 }, NULL) < 0;
}
NOINLINE void wait_event(void)
{
	struct epoll_event e;
	interrupted += epoll_wait(ep, &e, 1, 90) < 0;
}
NOINLINE void backoff(void)
{
	interrupted += nanosleep(&(struct timespec){ 0, 30000000 }, NULL) < 0;
}

int main(int argc, char **argv)
{
	void (*const step[])(void) = { compute, wait_timer, wait_event,
				       backoff };
	double spent[4] = { 0 }, start = now(CLOCK_MONOTONIC);
	ep = epoll_create1(0);
	for (int rounds = argc > 1 ? atoi(argv[1]) : 10; rounds > 0; rounds--)
		for (int i = 0; i < 4; i++) {
			double t0 = now(CLOCK_MONOTONIC);
			step[i]();
			spent[i] += now(CLOCK_MONOTONIC) - t0;
		}
	fprintf(stderr,
		"truth: wall %.3f compute %.3f wait_timer %.3f wait_event %.3f "
		"backoff %.3f eintr %d\n",
		now(CLOCK_MONOTONIC) - start, spent[0], spent[1], spent[2],
		spent[3], interrupted);
	return 0;
}
