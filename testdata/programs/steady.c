/* A fixed amount of work, to measure how much a profiler slows it.
 * Build: cc -O2 steady.c -o steady
 * Run:   ./steady compute|switch|interrupts
 * Truth: "compute" is one chain of multiplications. "switch" is two processes
 *        that pass a byte back and forth and do nothing else, the worst case
 *        for anything that hooks the scheduler. It prints its elapsed seconds.
 *        "interrupts" reads the clock for half a second, and prints what a
 *        second of that takes with the pauses of 1 to 500 microseconds. Longer
 *        ones are other programs' turns, so this holds on a busy machine.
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

	for (double last = clock_s(CLOCK_MONOTONIC); worked + paused < 0.5;) {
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
	double start = clock_s(CLOCK_MONOTONIC);

	if (argc > 1 && argv[1][0] == 'i')
		return printf("%.4f\n", stretch_by_interrupts()) < 0;
	if (argc < 2 || argv[1][0] == 'c')
		spin(700000000);
	else if (pass_bytes())
		return 2;
	printf("%.4f\n", clock_s(CLOCK_MONOTONIC) - start);
	return 0;
}
