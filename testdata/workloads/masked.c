/* A tick that falls while SIGPROF is blocked is charged to the unblocking call.
 *   cc -O1 -pg -static masked.c -o masked && ./masked && gprof -bp masked
 * Truth: critical 0.8 s (200 calls of 4 ms), ordinary 0.2 s. */
#include "burn.h"
#include <signal.h>
KEEP void critical(void)
{
	burn(0.004);
}
KEEP void ordinary(void)
{
	burn(0.2);
}
int main(void)
{
	sigset_t all, old;
	sigfillset(&all);
	for (int i = 0; i < 200; i++) {
		sigprocmask(SIG_BLOCK, &all, &old);
		critical();
		sigprocmask(SIG_SETMASK, &old, 0);
	}
	ordinary();
	print_truth();
	return 0;
}
