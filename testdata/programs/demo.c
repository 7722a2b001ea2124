// Three seconds of CPU time: 60% in parse, 30% in render and 10% in save. With
// -O2, gcc specializes parse and render, and gives the copies other names.
#include "burn.h"

struct job {
	const char *name;
	double seconds;
};

static KEEP void parse(const struct job *job)
{
	burn(job->seconds);
}

static KEEP void render(double seconds, int passes)
{
	burn(seconds * passes);
}

KEEP void save(double seconds)
{
	burn(seconds);
}

int main(int argc, char **argv)
{
	const struct job job = { argv[0], 0.6 * argc };

	for (int page = 0; page < 3; page++) {
		parse(&job);
		render(0.15 * argc, 2);
	}
	save(0.3);
	return 0;
}
