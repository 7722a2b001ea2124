// Each thread waits in another system call, and is named after it, until the
// file "done" appears. It prints the names of those that this kernel lacks.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/msg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PROTOCOL_MPTCP = 262,
	CALL_FUTEX_WAITV = 449,
	CALL_FUTEX_WAIT = 455,
	PRIVATE_WORD = 128 | 2,
};

uint32_t listed_word, single_word, timed_word;
static int queue, event;

static void accept_on(int protocol)
{
	const struct sockaddr_in address = { AF_INET,
					     0,
					     { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM, protocol);

	if (!bind(fd, (const void *)&address, sizeof(address)) &&
	    !listen(fd, 1))
		accept(fd, NULL, NULL);
}

static void await_list(void)
{
	const uint64_t list[] = { 0, (uintptr_t)&listed_word, PRIVATE_WORD };

	syscall(CALL_FUTEX_WAITV, list, 1, 0, NULL, 0);
}

static void await_disk(void)
{
	uint64_t context = 0, result[4];

	if (!syscall(SYS_io_setup, 1, &context))
		syscall(SYS_io_getevents, context, 1, 1, result, NULL);
}

static void lock_byte(int byte)
{
	const struct flock lock = { .l_type = F_WRLCK,
				    .l_start = byte,
				    .l_len = 1 };

	fcntl(open("table", O_RDWR | O_CREAT, 0600), F_SETLKW, &lock);
}

static void start_locker(const char *name, int byte)
{
	int ready[2];
	char sign;

	pipe(ready);
	if (!fork()) {
		pthread_setname_np(pthread_self(), name);
		lock_byte(byte);
		write(ready[1], "", 1);
		while (access("done", F_OK))
			usleep(50000);
		_exit(0);
	}
	read(ready[0], &sign, 1);
}

#define THREADS                                                              \
	THREAD(mptcp, accept_on(PROTOCOL_MPTCP))                             \
	THREAD(waitv, await_list())                                          \
	THREAD(wait, syscall(CALL_FUTEX_WAIT, &single_word, 0L, 0xffffffffL, \
			     PRIVATE_WORD, NULL, 0))                         \
	THREAD(message, msgrcv(queue, (long[2]){ 0 }, 1, 0, 0))              \
	THREAD(aio, await_disk())                                            \
	THREAD(range, lock_byte(1))                                          \
	THREAD(read, read(event, (char[8]){ 0 }, 8))                         \
	THREAD(sleep, sleep(3600))                                           \
	THREAD(poll, poll(&(struct pollfd){ event, POLLIN }, 1, 3600000))    \
	THREAD(futex, syscall(SYS_futex, &timed_word, 128, 0,                \
			      &(struct timespec){ 3600 }))

#define THREAD(name, wait)                                 \
	static void *as_##name(void *arg)                  \
	{                                                  \
		pthread_setname_np(pthread_self(), #name); \
		wait;                                      \
		dprintf(STDOUT_FILENO, #name "\n");        \
		return arg;                                \
	}
THREADS
#undef THREAD

int main(void)
{
	pthread_t thread;

	start_locker("bystander", 0);
	start_locker("owner", 1);
	queue = msgget(IPC_PRIVATE, 0600);
	event = eventfd(0, 0);
#define THREAD(name, wait) pthread_create(&thread, NULL, as_##name, NULL);
	THREADS
	usleep(100000);
	// A stop makes the timed waits resume through restart_syscall.
	if (!fork()) {
		kill(getppid(), SIGSTOP);
		usleep(50000);
		kill(getppid(), SIGCONT);
		_exit(0);
	}
	while (access("done", F_OK))
		usleep(50000);
	close(STDOUT_FILENO);
	msgctl(queue, IPC_RMID, NULL);
	_exit(0);
}
