/* A small profile for other processors.
 *   TRIPLE-gcc -O1 -pg -static cross.c -o cross && qemu-ARCH ./cross
 * Truth: heavy 0.45 s in 3 calls, light 0.15 s in 5 calls. */
#include "burn.h"
KEEP void heavy(void)
{
	burn(0.15);
}
static KEEP void light(void)
{
	burn(0.03);
}
int main(void)
{
	for (int i = 0; i < 3; i++)
		heavy();
	for (int i = 0; i < 5; i++)
		light();
	print_truth();
	return 0;
}
