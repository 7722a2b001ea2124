/* The cost of mcount.
 *   cc -O1 overhead.c -o plain && time ./plain          the truth
 *   cc -O1 -pg overhead.c -o dyn && time ./dyn          cost dropped
 *   cc -O1 -pg -static overhead.c -o sta && time ./sta  cost sampled, not shown
 * Truth: tiny is called 50,000,000 times; bulk burns 0.2 s. */
#include "burn.h"
KEEP void tiny(void)
{
	__asm__ volatile("");
}
KEEP void bulk(void)
{
	burn(0.2);
}
int main(void)
{
	for (int i = 0; i < 50000000; i++)
		tiny();
	bulk();
	print_truth();
	return 0;
}
