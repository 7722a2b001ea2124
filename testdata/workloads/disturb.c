/* Does a profiler change what blocking calls return?
 * Build: cc -O2 -g -pthread disturb.c -o disturb
 * Run:   ./disturb [MICROSECONDS [REPEATS]]     (default 50000 and 10)
 * Truth: one thread per call waits REPEATS times for a timeout that nothing
 *        cuts short. Undisturbed, every field reads "name=0": no call fails
 *        with EINTR, and the exit status is 0.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>

enum {
	CALLS = 6
};
static const char *const name[CALLS] = { "epoll_wait", "select",
					 "poll",       "recv_timeo",
					 "nanosleep",  "sigtimedwait" };
static long usec = 50000, repeats = 10, eintr[CALLS];

static void *waiter(void *arg)
{
	long which = (long)arg;
	const struct timespec ts = { usec / 1000000, usec % 1000000 * 1000 };
	const struct timeval tv = { usec / 1000000, usec % 1000000 };
	int ep = epoll_create1(0), pair[2];
	struct epoll_event ev;
	sigset_t set;
	char c;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &tv, sizeof tv);
	for (long i = 0; i < repeats; i++) {
		struct timeval left = tv;
		long r = which == 0
				 ? epoll_wait(ep, &ev, 1, (usec + 999) / 1000)
			 : which == 1 ? select(0, NULL, NULL, NULL, &left)
			 : which == 2 ? poll(NULL, 0, (usec + 999) / 1000)
			 : which == 3 ? recv(pair[0], &c, 1, 0)
			 : which == 4 ? nanosleep(&ts, NULL)
				      : sigtimedwait(&set, NULL, &ts);
		eintr[which] += r < 0 && errno == EINTR;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t t[CALLS];
	long total = 0;
	if (argc > 1)
		usec = atol(argv[1]);
	if (argc > 2)
		repeats = atol(argv[2]);
	for (long i = 0; i < CALLS; i++)
		pthread_create(&t[i], NULL, waiter, (void *)i);
	for (int i = 0; i < CALLS; i++) {
		pthread_join(t[i], NULL);
		total += eintr[i];
	}
	for (int i = 0; i < CALLS; i++)
		fprintf(stderr, "%s=%ld%c", name[i], eintr[i],
			i < CALLS - 1 ? ' ' : '\n');
	return total != 0;
}
