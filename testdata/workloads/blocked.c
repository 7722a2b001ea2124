/* Waiting is invisible; kernel CPU time lands after the system call.
 *   cc -O1 -pg -static blocked.c -o blocked
 *   time ./blocked        1.0 s asleep in select, 0.2 s in compute
 *   time ./blocked poll   1.0 s of CPU polling select, 0.2 s in compute */
#include "burn.h"
#include <sys/select.h>
KEEP void compute(void)
{
	burn(0.2);
}
KEEP void wait_for_peer(void)
{
	select(0, 0, 0, 0, &(struct timeval){ 1, 0 });
}
KEEP void poll_for_peer(void)
{
	double end = cpu_s() + 1.0;
	while (cpu_s() < end)
		for (int i = 0; i < 1000; i++)
			select(0, 0, 0, 0, &(struct timeval){ 0, 0 });
}
int main(int argc, char **argv)
{
	(void)argv;
	compute();
	if (argc > 1)
		poll_for_peer();
	else
		wait_for_peer();
	print_truth();
	return 0;
}
