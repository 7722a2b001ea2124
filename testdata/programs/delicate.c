// Programs that a timer's signal, or a preloaded library, could disturb. Each
// mode computes for 0.3 s in `work`, and exits with 0 if all went as it does
// alone.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CANNOT 77

static volatile long sink;
static long turns;

static double cpu_seconds(void)
{
	struct timespec t;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

// It makes no system call, and needs next to no stack.
__attribute__((noinline)) void work(void)
{
	for (long i = 0; i < turns; i++)
		sink += i;
}

static void calibrate(void)
{
	const double start = cpu_seconds();

	turns = 4000000;
	work();
	turns *= 0.3 / (cpu_seconds() - start);
}

#ifdef BARE
// As liburing and some runtimes make their calls.
static inline __attribute__((always_inline)) long call(long n, long a, long b,
						       long c, long d)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = 0,
			  r9 __asm__("r9") = 0;

	__asm__ volatile("syscall"
			 : "+a"(n)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return n;
#else
	register long x8 __asm__("x8") = n, x0 __asm__("x0") = a,
			 x1 __asm__("x1") = b, x2 __asm__("x2") = c,
			 x3 __asm__("x3") = d, x4 __asm__("x4") = 0,
			 x5 __asm__("x5") = 0;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#endif
}
#else
#define call(n, a, b, c, d) syscall(n, a, b, c, d, 0L, 0L)
#endif

// The filter kills at any call but exit_group, even a signal's return.
static int filter(void)
{
	const struct {
		uint16_t code;
		uint8_t if_true, if_false;
		uint32_t value;
	} steps[] = { { 0x20, 0, 0, 0 },
		      { 0x15, 0, 1, SYS_exit_group },
		      { 0x06, 0, 0, 0x7fff0000 },
		      { 0x06, 0, 0, 0x80000000 } };
	const struct {
		unsigned short len;
		const void *steps;
	} program = { 4, steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    call(SYS_seccomp, 1, 1, (long)&program, 0))
		return CANNOT;
	work();
	_exit(0);
}

static void *work_for_ever(void *unused)
{
	for (;;)
		work();
	return unused;
}

static int filter_all_threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work_for_ever, NULL);
	usleep(50000);
	return filter();
}

static void call_on(char *top, void (*function)(void))
{
#if defined(__x86_64__)
	__asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call *%1; "
			 "mov %%rbx, %%rsp"
			 : "+D"(top), "+S"(function)::"rax", "rbx", "rcx",
			   "rdx", "r8", "r9", "r10", "r11", "memory");
#else
	__asm__ volatile(
		"mov x19, sp; mov sp, %0; blr %1; mov sp, x19" ::"r"(top),
		"r"(function)
		: "x0", "x1", "x2", "x3", "x4", "x5", "x19", "x30", "memory");
#endif
}

// It has 256 bytes, within the thread's own stack, and a guard page above.
static int coroutine(void)
{
	const long page = sysconf(_SC_PAGESIZE);
	char room[3 * 65536];
	char *guard = (char *)((uintptr_t)(room + 2 * 65536) & -page);
	int status = 0;

	memset(room, 1, sizeof(room));
	mprotect(guard, page, PROT_NONE);
	call_on(guard, work);
	mprotect(guard, page, PROT_READ | PROT_WRITE);
	for (volatile char *at = room; at < guard - 256; at++)
		status |= *at != 1;
	return status;
}

static int locked(void)
{
	const struct rlimit limit = { 4 << 20, 4 << 20 };

	if (setrlimit(RLIMIT_MEMLOCK, &limit) || (!getuid() && setuid(65534)))
		return CANNOT;
	if (mlockall(MCL_CURRENT | MCL_FUTURE))
		return 1;
	work();
	return 0;
}

static int signal_stack(void)
{
	static char own[65536];
	stack_t old, stack = { .ss_sp = own, .ss_size = sizeof(own) };

	if (sigaltstack(&stack, &old) || !(old.ss_flags & SS_DISABLE))
		return 1;
	stack.ss_flags = SS_DISABLE;
	if (sigaltstack(&stack, &old) || old.ss_sp != own)
		return 1;
	return coroutine() || sigaltstack(NULL, &old) ||
	       !(old.ss_flags & SS_DISABLE);
}

static void busy_handler(int number)
{
	volatile char room[2048];

	room[0] = (char)number;
	work();
	room[sizeof(room) - 1] = room[0];
}

// The classic SIGSTKSZ, above a guard page.
static int tight_stack(void)
{
	const size_t guard = 65536, size = 8192;
	char *pages = mmap(NULL, guard + size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const stack_t stack = { .ss_sp = pages + guard, .ss_size = size };
	const struct sigaction action = { .sa_handler = busy_handler,
					  .sa_flags = SA_ONSTACK };

	return mprotect(stack.ss_sp, size, PROT_READ | PROT_WRITE) ||
	       sigaltstack(&stack, NULL) || sigaction(SIGUSR1, &action, NULL) ||
	       raise(SIGUSR1);
}

// As launchers do in a child, past the C library's checks.
static int reset_signals(void)
{
	const long action[4] = { 0 };

	for (long number = 1; number <= 64; number++)
		syscall(SYS_rt_sigaction, number, action, 0L, 8L);
	work();
	return 0;
}

// The tracer expects no stop.
static int traced(void)
{
	const pid_t child = fork();
	int status = 0;

	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			_exit(CANNOT);
		work();
		_exit(0);
	}
	waitpid(child, &status, 0);
	kill(child, SIGKILL);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

// Each round waits for 16 timers. The layouts are those of <linux/io_uring.h>.
static int ring(void)
{
	enum {
		BATCH = 16,
		SQ_TAIL = 11,
		SQ_ARRAY = 16,
		CQ_HEAD = 20,
		CQ_TAIL = 21
	};
	uint32_t params[30] = { 0 };
	const long fd = call(425, BATCH, (long)params, 0, 0);
	int timers[BATCH];

	if (fd < 0)
		return CANNOT;

	char *rings = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	uint32_t(*entries)[16] = mmap(0, 4096, PROT_READ | PROT_WRITE,
				      MAP_SHARED, fd, 0x10000000);
#define FIELD(name) ((_Atomic uint32_t *)(rings + params[name]))

	for (int i = 0; i < BATCH; i++)
		timers[i] = timerfd_create(CLOCK_MONOTONIC, 0);
	for (int round = 0; round < 1000; round++) {
		for (int i = 0; i < BATCH; i++) {
			const struct itimerspec when = {
				.it_value.tv_nsec = 30000 * (i + 2)
			};
			const uint32_t poll[16] = { 6, timers[i], [7] = 1 };

			timerfd_settime(timers[i], 0, &when, NULL);
			memcpy(entries[i], poll, sizeof(poll));
			FIELD(SQ_ARRAY)[i] = i;
		}
		*FIELD(SQ_TAIL) += BATCH;
		call(426, fd, BATCH, BATCH, 1);
		if (*FIELD(CQ_TAIL) - *FIELD(CQ_HEAD) != BATCH)
			return 1;
		*FIELD(CQ_HEAD) += BATCH;
	}
	work();
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} modes[] = {
#ifndef ONLY_RING
		{ "filter", filter },
		{ "filter-all-threads", filter_all_threads },
#endif
		{ "coroutine", coroutine },
		{ "locked", locked },
		{ "signal-stack", signal_stack },
		{ "tight-stack", tight_stack },
		{ "reset-signals", reset_signals },
		{ "traced", traced },
		{ "ring", ring },
	};

	calibrate();
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			return modes[i].run();
	return 2;
}
