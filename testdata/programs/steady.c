/* Work for measuring how much a profiler slows it.
 * Build: cc -O2 steady.c -o steady
 * Run:   ./steady compute|switch
 * Truth: "compute" reads the clock in a loop, and prints what a second of that
 *        takes with the pauses of 1 to 500 microseconds: interrupts, signal
 *        handlers and a recorder's turns. Longer ones are other programs'
 *        turns, so this holds on a busy machine, and at any clock speed.
 *        "switch" is two processes that pass a byte back and forth and do
 *        nothing else, the worst case for anything that hooks the scheduler.
 *        It prints the CPU seconds of one of them.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static int pass_bytes(void)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		return 2;

	pid_t child = fork();

	for (int i = 0; i < 50000; i++)
		if (child ? write(there[1], &byte, 1) != 1 ||
				    read(back[0], &byte, 1) != 1
			  : read(there[0], &byte, 1) != 1 ||
				    write(back[1], &byte, 1) != 1)
			return 2;
	if (!child)
		_exit(0);
	return wait(NULL) != child;
}

static double stretch_by_interrupts(void)
{
	double worked = 0, paused = 0;

	for (double last = clock_s(CLOCK_MONOTONIC); worked + paused < 2;) {
		double gap = clock_s(CLOCK_MONOTONIC) - last;

		if (gap < 1e-6)
			worked += gap;
		else if (gap < 500e-6)
			paused += gap;
		last += gap;
	}
	return 1 + paused / worked;
}

int main(int argc, char **argv)
{
	if (argc < 2 || argv[1][0] == 'c')
		return printf("%.5f\n", stretch_by_interrupts()) < 0;
	return pass_bytes() || printf("%.4f\n", cpu_s()) < 0;
}
