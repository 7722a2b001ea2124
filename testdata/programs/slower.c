// Burns so many milliseconds in each of three functions, and EXTRA times as
// many more in render.
#include "burn.h"
#include <stdlib.h>

KEEP void parse(double seconds)
{
	burn(seconds);
}

KEEP void render(double seconds)
{
	burn(seconds * (1 + EXTRA));
}

KEEP void save(double seconds)
{
	burn(seconds);
}

int main(int argc, char **argv)
{
	const double seconds = argc > 1 ? atof(argv[1]) / 1000 : 0.1;

	parse(seconds);
	render(seconds);
	save(seconds);
	return 0;
}
