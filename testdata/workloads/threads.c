/* Threads: the total exceeds wall time, and mcount drops concurrent calls.
 *   cc -O1 -pg -pthread threads.c -o threads
 *   time ./threads cpu    left and right burn 1.0 s each, at once
 *   time ./threads calls  leaf is called exactly 20,000,000 times
 *   time ./threads mask   as cpu, but right blocks SIGPROF */
#include "burn.h"
#include <pthread.h>
#include <signal.h>
#include <string.h>
static const char *mode = "cpu";
KEEP void leaf(void)
{
	__asm__ volatile("");
}
KEEP void *caller(void *p)
{
	for (int i = 0; i < 10000000; i++)
		leaf();
	return p;
}
KEEP void *left(void *p)
{
	burn(1.0);
	return p;
}
KEEP void *right(void *p)
{
	sigset_t all;
	sigfillset(&all);
	if (!strcmp(mode, "mask"))
		pthread_sigmask(SIG_BLOCK, &all, 0);
	burn(1.0);
	return p;
}
int main(int argc, char **argv)
{
	pthread_t a, b;
	if (argc > 1)
		mode = argv[1];
	int calls = !strcmp(mode, "calls");
	pthread_create(&a, 0, calls ? caller : left, 0);
	pthread_create(&b, 0, calls ? caller : right, 0);
	pthread_join(a, 0);
	pthread_join(b, 0);
	print_truth();
	return 0;
}
