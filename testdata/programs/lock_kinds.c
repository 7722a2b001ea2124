// Each thread waits in another way, and is named after it, until the file
// "done" appears. The first thread holds every lock.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	FUTEX_WAIT_PRIVATE = 128,
	FUTEX_WAIT_SHARED = 0,
};

pthread_mutex_t plain, recursive, inheriting, robust, retaken, unheld;
pthread_cond_t signalled, silent;
pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_barrier_t barrier;
pthread_once_t once = PTHREAD_ONCE_INIT;
sem_t semaphore, progress;
// No mutex, though it is laid out as a locked one of glibc's.
uint32_t lookalike[10] __attribute__((aligned(8))) = { 2, 0, 0, 1 };
// No thread's descriptor, though it holds a thread's id.
uint32_t a_number;
static struct timespec far;
static pthread_t first;

static void initialize(void)
{
	sem_post(&progress);
	for (;;)
		pause();
}

static void await(pthread_cond_t *condition, pthread_mutex_t *mutex,
		  const struct timespec *deadline)
{
	pthread_mutex_lock(mutex);
	sem_post(&progress);
	for (;;)
		if (deadline)
			pthread_cond_timedwait(condition, mutex, deadline);
		else
			pthread_cond_wait(condition, mutex);
}

#define THREADS                                                         \
	THREAD(mutex, pthread_mutex_lock(&plain))                       \
	THREAD(timedmutex, pthread_mutex_timedlock(&plain, &far))       \
	THREAD(recursive, pthread_mutex_lock(&recursive))               \
	THREAD(inheriting, pthread_mutex_lock(&inheriting))             \
	THREAD(robust, pthread_mutex_lock(&robust))                     \
	THREAD(retaker, await(&signalled, &retaken, NULL))              \
	THREAD(idle, await(&silent, &unheld, NULL))                     \
	THREAD(timedidle, await(&silent, &unheld, &far))                \
	THREAD(reader, pthread_rwlock_rdlock(&rwlock))                  \
	THREAD(writer, pthread_rwlock_wrlock(&rwlock))                  \
	THREAD(semaphore, sem_wait(&semaphore))                         \
	THREAD(timedsem, sem_timedwait(&semaphore, &far))               \
	THREAD(barrier, pthread_barrier_wait(&barrier))                 \
	THREAD(initializer, pthread_once(&once, initialize))            \
	THREAD(lookalike,                                               \
	       syscall(SYS_futex, lookalike, FUTEX_WAIT_PRIVATE, 2, 0)) \
	THREAD(number,                                                  \
	       syscall(SYS_futex, &a_number, FUTEX_WAIT_SHARED, a_number, 0))

#define THREAD(name, wait)                                 \
	static void *as_##name(void *arg)                  \
	{                                                  \
		pthread_setname_np(pthread_self(), #name); \
		wait;                                      \
		return arg;                                \
	}
THREADS
THREAD(once, pthread_once(&once, initialize))
THREAD(joiner, pthread_join(first, NULL))
#undef THREAD

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, NULL);
	return thread;
}

static void hold(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int),
		 int value)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	set(&attributes, value);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutex_lock(mutex);
}

int main(void)
{
	far.tv_sec = time(NULL) + 3600;
	lookalike[2] = a_number = getpid();
	sem_init(&semaphore, 0, 0);
	sem_init(&progress, 0, 0);
	pthread_barrier_init(&barrier, NULL, 2);
	hold(&plain, pthread_mutexattr_settype, PTHREAD_MUTEX_NORMAL);
	hold(&recursive, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
	hold(&inheriting, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
	hold(&robust, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
	pthread_rwlock_wrlock(&rwlock);
#define THREAD(name, wait)                                 \
	{                                                  \
		const pthread_t thread = start(as_##name); \
		first = first ?: thread;                   \
	}
	THREADS
	// Three wait for conditions, and one initializes.
	for (int i = 0; i < 4; i++)
		sem_wait(&progress);
	start(as_once);
	start(as_joiner);
	pthread_mutex_lock(&retaken);
	pthread_cond_signal(&signalled);
	while (access("done", F_OK))
		usleep(50000);
	_exit(0);
}
