// A short run for perf to record: major() burns 0.15 s, a forked child burns
// 0.05 s in minor(), and nap() sleeps for 0.2 s.
#include "burn.h"
#include <sys/wait.h>
#include <unistd.h>

KEEP void major(void)
{
	burn(0.15);
}

KEEP void minor(void)
{
	burn(0.05);
}

KEEP int nap(void)
{
	return usleep(200000) + 1;
}

int main(void)
{
	major();
	if (!fork()) {
		minor();
		return 0;
	}
	wait(NULL);
	return !nap();
}
