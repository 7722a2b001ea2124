/* Calls in threads and children that end in every way but the usual one. It
 * prints lines of "calls FUNCTION COUNT".
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNTED(name)                                 \
	__attribute__((noinline)) void name(void)     \
	{                                             \
		__asm__ volatile("" ::"i"(__LINE__)); \
	}                                             \
	static void many_##name(int count)            \
	{                                             \
		while (count--)                       \
			name();                       \
	}

COUNTED(in_threads)
COUNTED(in_both)
COUNTED(before_exit)
COUNTED(before_exec)
COUNTED(after_exec)
COUNTED(before_crash)
COUNTED(before_kill)

static void *work(void *count)
{
	many_in_threads((int)(long)count);
	return NULL;
}

static void run_threads(int threads, long calls)
{
	pthread_t ids[4];

	for (int i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, work, (void *)calls);
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		many_after_exec(22);
		return 0;
	}
	run_threads(4, 500000);
	/* The recorder has time to hand their memory on. */
	for (int i = 0; i < 30; i++) {
		run_threads(4, 10);
		usleep(10000);
	}
	/* The C library does not learn of this child, which counts beside its
	 * parent. */
	for (int round = 0; round < 2; round++) {
		const int is_child =
			round && !syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		many_in_both(1000000);
		if (is_child)
			_exit(0);
	}
	if (!fork())
		many_before_exit(11), _exit(0);
	if (!fork())
		many_before_exec(21), execl(argv[0], argv[0], "again", NULL),
			_exit(1);
	if (!fork())
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }),
			many_before_crash(33), abort();
	if (!fork())
		many_before_kill(44), raise(SIGKILL);
	while (wait(NULL) > 0)
		continue;
	puts("calls in_threads 2001200\ncalls in_both 3000000\ncalls "
	     "before_exit 11\ncalls before_exec 21\n"
	     "calls after_exec 22\ncalls before_crash 33\ncalls before_kill "
	     "44\ncalls main 2");
}
