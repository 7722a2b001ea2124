// Takes one snapshot, below the calls of inlines.c.
#include "snapshots.h"

void host(int count);

void stop(void)
{
	TRAP();
}

int main(int argc, char **argv)
{
	start_snapshots(argv);
	host(argc);
	return 0;
}
