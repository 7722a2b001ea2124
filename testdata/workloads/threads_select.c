/* Two busy threads while the main thread is blocked in select().
 * Build: cc -O2 -g -pthread threads_select.c -o threads_select   (-pg for gprof)
 * Run:   ./threads_select [masked]
 * Truth: heavy() uses 1.0 s of CPU and light() 0.5 s, in a thread each; each
 *        calls step() as often as printed. wait_for_workers() is blocked in
 *        select() for the whole run and uses no CPU. With "masked" the workers
 *        block all signals, as thread pools often do; the truth is unchanged,
 *        but SIGPROF can then only reach the idle main thread.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, noclone))
static int done[2], masked, interrupted;
static long calls[2];

static double now(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

NOINLINE void step(void)
{
	__asm__ volatile("");
}

static inline __attribute__((always_inline)) long burn(double seconds)
{
	long n = 0;
	for (; now(CLOCK_THREAD_CPUTIME_ID) < seconds; n += 1000)
		for (int i = 0; i < 1000; i++) {
			for (volatile int k = 0; k < 500; k++)
				;
			step();
		}
	return n;
}

NOINLINE void heavy(void)
{
	calls[0] = burn(1.0);
}
NOINLINE void light(void)
{
	calls[1] = burn(0.5);
}

static void *worker(void *is_heavy)
{
	sigset_t all;
	sigfillset(&all);
	if (masked)
		pthread_sigmask(SIG_BLOCK, &all, NULL);
	is_heavy ? heavy() : light();
	return write(done[1], "", 1) == 1 ? NULL : is_heavy;
}

NOINLINE void wait_for_workers(void)
{
	for (int left = 2; left > 0;) {
		fd_set r;
		char c;
		FD_ZERO(&r);
		FD_SET(done[0], &r);
		if (select(done[0] + 1, &r, NULL, NULL, NULL) > 0)
			left -= read(done[0], &c, 1);
		else if (errno == EINTR)
			interrupted++;
		else
			return;
	}
}

int main(int argc, char **argv)
{
	pthread_t a, b;
	double t0 = now(CLOCK_MONOTONIC);
	masked = argc > 1 && argv[1][0] == 'm';
	if (pipe(done) || pthread_create(&a, NULL, worker, done) ||
	    pthread_create(&b, NULL, worker, NULL))
		return 2;
	wait_for_workers();
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	fprintf(stderr, "truth: wall %.3f cpu %.3f step_calls %ld eintr %d\n",
		now(CLOCK_MONOTONIC) - t0, now(CLOCK_PROCESS_CPUTIME_ID),
		calls[0] + calls[1], interrupted);
	return 0;
}
