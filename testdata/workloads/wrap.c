/* A 16-bit bin wraps. At 100 Hz that needs 655 s in one bin, so the ticks
 * are sent with kill; glibc's own handler counts them.
 *   cc -O1 -pg -static wrap.c -o wrap && ./wrap 65600 && gprof -bp wrap
 * Truth: the argument is the number of samples at one address in kill.
 * Summing two runs of 40000 with gprof -s wraps as well. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 0 }, { 0, 0 } }, 0);
	pid_t self = getpid();
	for (long n = argc > 1 ? atol(argv[1]) : 65600; n > 0; n--)
		kill(self, SIGPROF);
	return 0;
}
