/* Ground truth for the bin-to-address mapping (x86-64 glibc): feed made-up
 * program counters to the installed SIGPROF handler, with the timer stopped.
 *   cc -O1 -pg binmap.c -o binmap
 *   ./binmap all      one sample for every byte: each bin holds its own width
 *   ./binmap 0x1200   100 samples at that offset from the start of the image */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
extern char __executable_start[], etext[];
static void sample(char *pc)
{
	struct sigaction sa;
	static ucontext_t uc;
	static void (*handler)(int, siginfo_t *, void *);
	if (!handler) {
		sigaction(SIGPROF, 0, &sa);
		handler = sa.sa_sigaction;
	}
	uc.uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
	handler(SIGPROF, 0, &uc);
}
int main(int argc, char **argv)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 0 }, { 0, 0 } }, 0);
	if (argc < 2 || !strcmp(argv[1], "all"))
		for (char *pc = __executable_start; pc < etext; pc++)
			sample(pc);
	else
		for (int i = 0; i < 100; i++)
			sample(__executable_start + strtoul(argv[1], 0, 0));
	return 0;
}
