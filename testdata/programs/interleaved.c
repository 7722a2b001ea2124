// Four functions in random order, in bursts of random length.
//   interleaved SEED SECONDS
// All four run the same loop, so the truth that it prints, as "FUNCTION
// PERCENT" lines, is each one's share of the turns of that loop.
#include <stdlib.h>

#include "burn.h"

#define WORKER(name)                                                       \
	__attribute__((noipa, aligned(64))) void name(unsigned long turns) \
	{                                                                  \
		spin(turns);                                               \
	}

WORKER(half)
WORKER(third)
WORKER(eighth)
WORKER(rest)

static struct worker {
	const char *name;
	void (*run)(unsigned long turns);
	double chance, turns;
} workers[] = {
	{ "half", half, 1 / 2. },
	{ "third", third, 1 / 3. },
	{ "eighth", eighth, 1 / 8. },
	{ "rest", rest, 1 },
};

int main(int argc, char **argv)
{
	double all = 0;

	srand48(atol(argv[1]));
	while (cpu_s() < atof(argv[2])) {
		for (int burst = 0; burst < 100; burst++) {
			const unsigned long turns = 20000 + lrand48() % 400000;
			struct worker *worker = workers;

			for (double draw = drand48(); draw > worker->chance;
			     worker++)
				draw -= worker->chance;
			worker->run(turns);
			worker->turns += turns;
			all += turns;
		}
	}
	for (int i = 0; i < 4; i++)
		printf("%s %.3f\n", workers[i].name,
		       100 * workers[i].turns / all);
	return 0;
}
