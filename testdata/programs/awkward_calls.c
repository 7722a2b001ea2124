/* Calls that a wrapper could spoil. It prints their results, and lines of
 * "calls FUNCTION COUNT".
 * Build: cc -DLIBRARY -shared -fPIC awkward_calls.c -o libawkward.so
 *        cc -pthread -fexceptions awkward_calls.c -L. -lawkward -ldl
 * '-Wl,-rpath,$ORIGIN'
 */
#define _GNU_SOURCE
#include <complex.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __AVX__
typedef double vector __attribute__((vector_size(32)));
#else
typedef double vector __attribute__((vector_size(16)));
#endif
struct large {
	long words[1000];
};

long sum_all(int count, ...);
struct large reversed(struct large from);
long double complex turned(long double a, long double b);
vector scaled(vector v, double a, double b, double c, double d, double e,
	      double f, double g, double h, vector w);
int relay(int (*function)(int), int n);
int step(int n);
int forward(int n);
void *address_of_used(void);
int used(int n);

#ifdef LIBRARY
long sum_all(int count, ...)
{
	va_list rest;
	long sum = 0;

	va_start(rest, count);
	for (int i = 1; i <= count; i++)
		sum += i * va_arg(rest, int), sum += (long)va_arg(rest, double);
	va_end(rest);
	return sum;
}

struct large reversed(struct large from)
{
	struct large to;

	for (int i = 0; i < 1000; i++)
		to.words[i] = from.words[999 - i];
	return to;
}

long double complex turned(long double a, long double b)
{
	return b / 3 + a / 7 * I;
}
vector scaled(vector v, double a, double b, double c, double d, double e,
	      double f, double g, double h, vector w)
{
	return v * (a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h) +
	       w;
}
int relay(int (*function)(int), int n)
{
	return function(n) + 1;
}
__attribute__((noinline)) int step(int n)
{
	errno = n;
	return n + 1;
}
/* When optimized, it jumps on through the library's own table. */
int forward(int n)
{
	return step(n + 1);
}
void *address_of_used(void)
{
	return used;
}
int used(int n)
{
	return n * 2;
}
#else

#define APART __attribute__((noinline))
#define PAIRS                                                              \
	1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5, 9, \
		9.5, 10, 10.5
#define COROUTINES 3

static long relays, steps;
static atomic_long in_handler;
static jmp_buf back;
static ucontext_t scheduler, coroutines[COROUTINES];
static atomic_int has_begun;

static void values(void)
{
	static struct large large;
	vector v, w;
	long check = 0;

	for (int i = 0; i < 1000; i++)
		large.words[i] = i * i;
	for (unsigned i = 0; i < sizeof(v) / 8; i++)
		v[i] = i + 0.5, w[i] = i * 10;
	for (int round = 0; round < 3; round++) {
		const long double complex z = turned(1.0L + round, 2.0L);

		large = reversed(large);
		v = scaled(v, 1, 2, 3, 4, 5, 6, 7, 8, w);
		for (int i = 0; i < 1000; i++)
			check = check * 3 % 1000003 + large.words[i];
		printf("%ld %ld %.20Lf %.20Lf %g %g\n",
		       sum_all(50, PAIRS, PAIRS, PAIRS, PAIRS, PAIRS), check,
		       creall(z), cimagl(z), v[0], v[sizeof(v) / 8 - 1]);
	}
	puts("calls sum_all 3\ncalls reversed 3\ncalls turned 3\ncalls scaled "
	     "3");
	printf("%d", forward(40));
	printf(" errno %d; the same address: %d %d\n", errno,
	       address_of_used() == (void *)used, used(4));
	steps++;
}

APART static int jump(int n)
{
	if (n % 2)
		longjmp(back, 1);
	return n;
}

APART static int descend(int n)
{
	return n ? relay(descend, n - 1) : 0;
}

static void jumps(void)
{
	static volatile int n, sum;

	for (n = 0; n < 1000; n++)
		if (!setjmp(back))
			sum += relay(jump, n);
	printf("%d %d\n", sum, descend(3000));
	relays += 1000 + 3000;
}

APART static int yield(int which)
{
	swapcontext(&coroutines[which], &scheduler);
	return which;
}

static void coroutine(int which)
{
	for (int i = 0; i < 10; i++)
		printf("%d ", relay(yield, which));
}

static void switches(void)
{
	for (int i = 0; i < COROUTINES; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = (stack_t){ .ss_sp = malloc(1 << 16),
						    .ss_size = 1 << 16 };
		coroutines[i].uc_link = &scheduler;
		makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
	}
	for (int i = 0; i < 11 * COROUTINES; i++)
		swapcontext(&scheduler, &coroutines[i % COROUTINES]);
	puts("");
	relays += 10 * COROUTINES;
}

APART static void busy(void)
{
	step(0);
}

static void on_alarm(int number)
{
	in_handler++;
	busy();
}

/* The handler counts in the very arc that it may have interrupted. */
static void signals(void)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } }, never = { 0 };

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; in_handler < 50; steps++)
		busy();
	setitimer(ITIMER_REAL, &never, NULL);
	signal(SIGALRM, SIG_IGN);
	steps += in_handler;
}

static void say(const char **text)
{
	puts(*text);
}

APART static int wait_forever(int n)
{
	for (has_begun = 1;;)
		pause();
}

static void *doomed(void *unused)
{
	__attribute__((cleanup(say))) const char *text = "cleaned up";

	relay(wait_forever, 0);
	return NULL;
}

static void cancels(void)
{
	pthread_t thread;
	void *result;

	pthread_create(&thread, NULL, doomed, NULL);
	while (!has_begun)
		usleep(1000);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	printf("cancelled: %d\n", result == PTHREAD_CANCELED);
	relays++;
}

static void children(void)
{
	int first, second;

	if (!vfork())
		_exit(step(6));
	wait(&first);
	if (!fork())
		_exit(step(7));
	wait(&second);
	printf("%d %d\n", WEXITSTATUS(first), WEXITSTATUS(second));
	steps += 2;
}

int main(void)
{
	values();
	jumps();
	switches();
	signals();
	cancels();
	children();
	/* Only the true caller has the path to it. */
	printf("%d %d\n", dlopen("libawkward.so", RTLD_NOW) != NULL,
	       dlsym(RTLD_NEXT, "step") == dlsym(RTLD_DEFAULT, "step"));
	printf("calls relay %ld\ncalls forward 1\ncalls step %ld\n", relays,
	       steps);
}
#endif
