/* A forked child inherits the counts so far but not the timer.
 *   cc -O1 -pg fork.c -o fork && GMON_OUT_PREFIX=g ./fork && gprof -bp fork g.*
 * Truth: setup 0.3 s once, child_work 0.3 s in each of 3 children,
 * parent_work 0.1 s. Without the prefix the last process to exit wins. */
#include "burn.h"
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
KEEP void setup(void)
{
	burn(0.3);
}
KEEP void child_work(void)
{
	burn(0.3);
}
KEEP void parent_work(void)
{
	burn(0.1);
}
int main(void)
{
	setup();
	for (int i = 0; i < 3; i++) {
		if (fork() == 0) {
			child_work();
			exit(0);
		}
		wait(0);
	}
	parent_work();
	return 0;
}
