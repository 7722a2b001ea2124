/* A thread for each kind of wait, all of which last until the program ends.
 * Build: cc -O2 -pthread stuck.c -o stuck
 * Run:   ./stuck      (it ends when the file "done" appears)
 * Truth: each thread is named after its wait. The main thread holds the locks,
 *        in keep_locks(). The child "helper" has the file lock and the other
 *        end of the pipe; the child "worker" watches a pipe from its parent,
 *        only to learn of its death. The two ports are printed.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, queue_lock;
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
sem_t free_slots;
static int tcp, udp, local, fifo, set, from_helper[2], lifeline[2];
static pid_t helper;
static pthread_t last;
static char byte;

static fd_set *only(int fd)
{
	static fd_set fds;

	FD_SET(fd, &fds);
	return &fds;
}

#define START(name, wait)                                     \
	static void *on_##name(void *unused)                  \
	{                                                     \
		for (prctl(PR_SET_NAME, #name);;)             \
			wait;                                 \
	}                                                     \
	static void start_##name(void)                        \
	{                                                     \
		pthread_create(&last, NULL, on_##name, NULL); \
	}

START(mutex, pthread_mutex_lock(&table_lock))
START(rwlock, pthread_rwlock_rdlock(&index_lock))
START(condition, pthread_cond_wait(&has_work, &queue_lock))
START(semaphore, sem_wait(&free_slots))
START(flock, flock(open("spool", O_RDONLY), LOCK_EX))
START(pipe, read(from_helper[0], &byte, 1))
START(tcp, recv(tcp, &byte, 1, 0))
START(udp, recv(udp, &byte, 1, 0))
START(unix, accept(local, NULL, NULL))
START(poll, poll(&(struct pollfd){ fifo, POLLIN }, 1, -1))
START(select, select(tcp + 1, only(tcp), NULL, NULL, NULL))
START(epoll, epoll_wait(set, &(struct epoll_event){ 0 }, 1, -1))
START(child, waitpid(helper, NULL, 0))
START(timer, sleep(1000))

static void *on_join(void *other)
{
	prctl(PR_SET_NAME, "join");
	pthread_join((pthread_t)other, NULL);
	return NULL;
}

static pid_t start_process(const char *name, int locks)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_NAME, name);
	close(lifeline[1]);
	if (locks) {
		flock(open("spool", O_RDWR | O_CREAT, 0600), LOCK_EX);
		write(from_helper[1], "!", 1);
	}
	poll((struct pollfd[]){ { lifeline[0], POLLIN },
				{ eventfd(0, 0), POLLIN } },
	     2, -1);
	_exit(0);
}

static int on_loopback(int type, struct sockaddr_in *address)
{
	int fd = socket(AF_INET, type, 0);
	socklen_t size = sizeof *address;

	*address =
		(struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	bind(fd, (void *)address, size);
	getsockname(fd, (void *)address, &size);
	printf("%d\n", ntohs(address->sin_port));
	return fd;
}

static void open_all(void)
{
	struct sockaddr_in address;
	struct sockaddr_un path = { AF_UNIX, "door" };
	int listener = on_loopback(SOCK_STREAM, &address);

	listen(listener, 1);
	connect(tcp = socket(AF_INET, SOCK_STREAM, 0), (void *)&address,
		sizeof address);
	udp = on_loopback(SOCK_DGRAM, &address);
	bind(local = socket(AF_UNIX, SOCK_STREAM, 0), (void *)&path,
	     sizeof path);
	listen(local, 1);
	mkfifo("orders", 0600);
	fifo = open("orders", O_RDWR);
	epoll_ctl(set = epoll_create1(0), EPOLL_CTL_ADD, udp,
		  &(struct epoll_event){ EPOLLIN });
	fflush(stdout);
}

__attribute__((noinline)) int keep_locks(void)
{
	while (access("done", F_OK))
		usleep(200000);
	return 0;
}

int main(void)
{
	pipe(lifeline);
	start_process("worker", 0);
	pipe(from_helper);
	helper = start_process("helper", 1);
	close(from_helper[1]);
	read(from_helper[0], &byte, 1);
	open_all();
	sem_init(&free_slots, 0, 0);
	pthread_mutex_lock(&table_lock);
	pthread_mutex_lock(&queue_lock);
	pthread_rwlock_wrlock(&index_lock);
	start_mutex(), start_rwlock(), start_condition(), start_semaphore();
	start_flock(), start_pipe(), start_tcp(), start_udp(), start_unix();
	start_poll(), start_select(), start_epoll(), start_child();
	start_timer();
	pthread_create(&last, NULL, on_join, (void *)last);
	_exit(keep_locks());
}
