/* A gmon.out whose total exceeds the run: ticks arrive faster than its header says.
 * Build: cc -O2 -g -pg fast_tick.c -o fast_tick
 * Run:   ./fast_tick [jiffy]
 * Truth: one thread, 0.6 s of CPU in major() and 0.2 s in minor(). The header
 *        says 100 Hz. By default SIGPROF comes every millisecond, so gprof
 *        reports 10 times the elapsed time. With "jiffy" it comes at every
 *        kernel tick: CONFIG_HZ / 100 times the CPU time. The 75:25 ratio holds.
 */
#include <signal.h>
#include <sys/time.h>
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void burn(double seconds)
{
	for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
		for (int i = 0; i < 300000; i++)
			sink += i;
}

__attribute__((noinline)) void major(void)
{
	burn(0.6);
}
__attribute__((noinline)) void minor(void)
{
	burn(0.2);
}

int main(int argc, char **argv)
{
	struct sigevent ev = { .sigev_notify = SIGEV_SIGNAL,
			       .sigev_signo = SIGPROF };
	timer_t t;
	int jiffy = argc > 1 && argv[1][0] == 'j';
	setitimer(ITIMER_PROF,
		  &(struct itimerval){ { 0, jiffy }, { 0, jiffy } }, NULL);
	if (!jiffy) {
		if (timer_create(CLOCK_MONOTONIC, &ev, &t))
			return 2;
		timer_settime(
			t, 0,
			&(struct itimerspec){ { 0, 1000000 }, { 0, 1000000 } },
			NULL);
	}
	major();
	minor();
	if (!jiffy)
		timer_delete(t);
	return 0;
}
