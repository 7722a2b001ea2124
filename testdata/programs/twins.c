// Two leaves with the same code, which a linker may merge, and which keep no
// frame pointer. Only `used` ever runs.
#include "burn.h"

KEEP void unused(unsigned long turns)
{
	spin(turns);
}

KEEP void used(unsigned long turns)
{
	spin(turns);
}

KEEP void work(void)
{
	while (cpu_s() < 0.5)
		used(5000000);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		unused(argv[1][0]);
	work();
	return 0;
}
