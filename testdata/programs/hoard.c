// Keeps 3,000,000 bytes, allocates and frees 1,000,000 more, and then reads
// what it kept, which does not fit in a first-level cache.
#include <stdlib.h>

#include "burn.h"

enum {
	BLOCKS = 300,
	BLOCK_BYTES = 10000
};

static char *volatile blocks[BLOCKS];

KEEP void keep(void)
{
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = calloc(1, BLOCK_BYTES);
}

KEEP void churn(void)
{
	for (int i = 0; i < 10000; i++) {
		void *volatile block = malloc(100);

		free(block);
	}
}

KEEP int scan(void)
{
	int sum = 0;

	for (int i = 0; i < BLOCKS; i++)
		for (int at = 0; at < BLOCK_BYTES; at += 64)
			sum += blocks[i][at];
	return sum;
}

int main(void)
{
	keep();
	churn();
	return scan();
}
