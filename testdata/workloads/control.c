/* A healthy profile: no diagnosis should fire except, depending on the
 * text size, the over-100% rounding of gprof.
 *   cc -O1 -pg control.c -o control && ./control && gprof -bp control
 * Truth: heavy 1.5 s, light 0.5 s of CPU, one call each. */
#include "burn.h"
KEEP void heavy(void)
{
	burn(1.5);
}
KEEP void light(void)
{
	burn(0.5);
}
int main(void)
{
	heavy();
	light();
	print_truth();
	return 0;
}
