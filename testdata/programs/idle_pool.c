/* A pool of threads that never get work, beside a main thread that does.
 * Build: cc -O2 -pthread idle_pool.c -o idle_pool
 * Run:   ./idle_pool [THREADS [MILLISECONDS]]      (default 200 and 1000)
 * Truth: each thread of the pool is in await_work() for the whole run, and the
 *        main thread in await_reply() for the time given. It prints "ready"
 *        once the pool is there.
 */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, noclone))
static volatile int result;

NOINLINE void *await_work(void *unused)
{
	result = pause();
	return unused;
}

NOINLINE void await_reply(int milliseconds)
{
	result = poll(NULL, 0, milliseconds);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	for (int n = argc > 1 ? atoi(argv[1]) : 200; n > 0; n--)
		if (pthread_create(&thread, NULL, await_work, NULL))
			return 2;
	if (write(1, "ready\n", 6) != 6)
		return 2;
	await_reply(argc > 2 ? atoi(argv[2]) : 1000);
	return 0;
}
