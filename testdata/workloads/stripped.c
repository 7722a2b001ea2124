/* Without local symbols a static function's time goes to its neighbour.
 *   cc -O1 -pg -fno-toplevel-reorder stripped.c -o stripped && ./stripped
 *   strip -x stripped && gprof -bp stripped     (or: gprof -a, unstripped)
 * Truth: hidden 1.0 s in 4 calls; innocent never runs. */
#include "burn.h"
KEEP int innocent(int x)
{
	return x + 1;
}
static KEEP void hidden(void)
{
	burn(0.25);
}
int main(void)
{
	for (int i = 0; i < 4; i++)
		hidden();
	print_truth();
	return 0;
}
