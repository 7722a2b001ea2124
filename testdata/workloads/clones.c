/* gprof discards local symbols such as f.isra.0, f.part.0 and f.cold and gives
 * their time and calls to whatever symbol comes before.
 *   gcc -O2 -pg clones.c -o clones && ./clones && nm -n clones && gprof -bp clones
 * Truth: by_value, by_const, split and the cold part of rarely take 0.25 s each. */
#include "burn.h"
struct job {
	double seconds;
	long unused[8];
};
volatile int yes = 1;
volatile double quarter = 0.25;
KEEP __attribute__((cold)) void note(void)
{
	yes = 1;
}
static KEEP void by_value(const struct job *j)
{
	burn(j->seconds);
}
static KEEP void by_const(int ms)
{
	burn(ms / 1000.0);
}
void split(int go)
{
	if (__builtin_expect(!go, 1))
		return;
	burn(0.05);
	burn(0.05);
	burn(0.05);
	burn(0.05);
	burn(0.05);
}
KEEP void rarely(int go)
{
	if (go) {
		note();
		burn(0.25);
		note();
	}
}
KEEP void driver(void)
{
	struct job j = { quarter, { 0 } };
	by_value(&j);
	by_const(250);
	split(yes);
	split(!yes);
	rarely(yes);
}
int main(void)
{
	driver();
	print_truth();
	return 0;
}
