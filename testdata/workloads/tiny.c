/* A program too short to sample.
 * Build: cc -g tiny.c -o tiny                  (add -pg for gprof)
 * Run:   ./tiny >/dev/null
 *        To test source search paths, move tiny.c elsewhere after building.
 * Truth: the process lives under a millisecond, nearly all of it in exec, the
 *        dynamic loader and exit. cube() is called 16 times and takes
 *        nanoseconds. No sampled ranking of its functions means anything.
 */
#include <stdio.h>

long cube(long x)
{
	return x * x * x;
}

int main(void)
{
	for (long i = 0; i < 16; i++)
		printf("%ld\n", cube(i));
	return 0;
}
