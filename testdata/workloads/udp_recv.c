/* A UDP receive loop whose time a CPU profiler does not show.
 * Build: cc -O2 -g udp_recv.c -o udp_recv      (add -pg for gprof)
 * Run:   ./udp_recv
 * Truth: a forked child sends 2000 loopback datagrams, one per millisecond.
 *        The parent spends about 2 s elapsed, over 98% of it blocked in
 *        recv() under receive_all(), and about 1% on a CPU. It prints the
 *        measured figures on stderr.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	PACKETS = 2000
};
static double in_recv;

static double now(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

__attribute__((noinline)) int receive_all(int fd)
{
	char buf[1024];
	int n;
	for (n = 0; n < PACKETS; n++) {
		double t0 = now(CLOCK_MONOTONIC);
		ssize_t got = recv(fd, buf, sizeof buf, 0);
		in_recv += now(CLOCK_MONOTONIC) - t0;
		if (got < 0) { /* no EINTR retry: a disturbing profiler shows */
			perror("recv");
			break;
		}
	}
	return n;
}

int main(void)
{
	struct sockaddr_in a = { .sin_family = AF_INET,
				 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct timeval limit = { 1,
				 0 }; /* bounds the run if a datagram is lost */
	socklen_t len = sizeof a;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&a, len) ||
	    getsockname(fd, (struct sockaddr *)&a, &len))
		return perror("socket"), 2;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
	if (fork() == 0) {
		char msg[512] = { 0 };
		for (int i = 0; i < PACKETS; i++) {
			usleep(1000);
			sendto(fd, msg, sizeof msg, 0, (struct sockaddr *)&a,
			       len);
		}
		_exit(0);
	}
	double t0 = now(CLOCK_MONOTONIC);
	int n = receive_all(fd);
	fprintf(stderr, "truth: packets %d wall %.3f recv %.3f cpu %.3f\n", n,
		now(CLOCK_MONOTONIC) - t0, in_recv,
		now(CLOCK_PROCESS_CPUTIME_ID));
	wait(NULL);
	return n != PACKETS;
}
