/* Periodic work in step with the kernel tick: many samples, wrong answer.
 * Build: cc -O2 -g -pg lockstep.c -o lockstep
 * Run:   ./lockstep      (on an idle core, kernel with CONFIG_HZ=100 or 250)
 * Truth: for 2 s, on_tick() runs from just before each kernel tick until just
 *        after it, 25% of the time; off_tick() runs the other 75%. A sampler
 *        driven by the tick sees only on_tick(). The figures on stderr are CPU
 *        time, which stays true when the core is shared.
 */
#include <stdio.h>
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) double now(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin_until(double end)
{
	while (now(CLOCK_MONOTONIC) < end)
		for (int i = 0; i < 5000; i++)
			sink += i;
}

__attribute__((noinline)) void on_tick(double end)
{
	spin_until(end);
	sink += 1;
}
__attribute__((noinline)) void off_tick(double end)
{
	spin_until(end);
	sink += 2;
}

int main(void)
{
	struct timespec res;
	double on = 0, off = 0, coarse = now(CLOCK_MONOTONIC_COARSE);
	clock_getres(CLOCK_MONOTONIC_COARSE, &res);
	double tick = res.tv_nsec / 1e9;
	while (now(CLOCK_MONOTONIC_COARSE) ==
	       coarse) /* find the tick's phase */
		;
	for (double t = now(CLOCK_MONOTONIC), end = t + 2; t < end; t += tick) {
		double a = now(CLOCK_THREAD_CPUTIME_ID);
		off_tick(t + tick * 0.875);
		double b = now(CLOCK_THREAD_CPUTIME_ID);
		on_tick(t + tick * 1.125);
		off += b - a;
		on += now(CLOCK_THREAD_CPUTIME_ID) - b;
	}
	fprintf(stderr, "truth: tick %.3f on_tick %.3f off_tick %.3f\n", tick,
		on, off);
	return 0;
}
