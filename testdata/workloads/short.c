/* Too few ticks.
 *   cc -O1 -pg short.c -o short && ./short 6 && gprof -bp short
 * The argument is the CPU time in ms. Truth: first and second take half each.
 * Summing many runs (gprof -s) does not help: every run starts its timer at
 * the same phase, so the same part of the run is missed each time. */
#include "burn.h"
#include <stdlib.h>
KEEP void first(double s)
{
	burn(s);
}
KEEP void second(double s)
{
	burn(s);
}
int main(int argc, char **argv)
{
	double s = argc > 1 ? atof(argv[1]) / 2000 : 0.003;
	first(s);
	second(s);
	return 0;
}
