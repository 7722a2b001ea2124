// The library that `record --method timer` preloads. It gives each thread a
// timer on its own CPU clock, and copies the registers and the stack at each
// signal. It is built by itself and is no part of the profkit program.
//
// The signal is the one that glibc keeps for cancelling threads. glibc lets no
// program block, catch or wait for it, so the program's own handlers and masks
// stay exactly as it set them, and a thread that blocks all is sampled too.
//
// Where a sanitizer or another preloaded library may have replaced a function,
// the system call is made directly.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "record/timer/channel.h"

#define EXPORTED __attribute__((visibility("default")))
#define NS_PER_SECOND UINT64_C(1000000000)
// A main thread's stack may be unlimited, but other memory is farther off.
#define MOST_STACK_BYTES ((uintptr_t)1 << 30)

enum {
	TIMER_SIGNAL = 32,
	// So short that the timer has expired at every tick. A longer one would
	// spare the code that follows a long system call.
	INTERVAL_NS = 50000,
	// No page is smaller.
	PAGE_BYTES = 4096,
	// So many threads may have been created and not yet begun to run.
	MOST_STARTING = 4096,
};

struct thread_start {
	atomic_bool is_taken;
	void *(*body)(void *);
	void *argument;
	size_t stack_bytes;
};

struct thread_timer {
	// Zero if it has none.
	pid_t tid;
	int id;
	uintptr_t stack_low, stack_high;
	// What the ticks that are still to be passed over stand for.
	uint64_t rest_ns;
};

// A signal handler has no other way to its state.
static struct channel *channel;
static uint64_t loaded_ns;
static pthread_key_t exit_key;
static int (*set_action)(int, const struct sigaction *, struct sigaction *);
static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);
static struct thread_start starts[MOST_STARTING];
static __thread struct thread_timer timer
	__attribute__((tls_model("initial-exec")));

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	syscall(SYS_clock_gettime, clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

// Each returns the stack pointer.
#if defined(__x86_64__)
static uintptr_t copy_registers(const mcontext_t *from, struct channel_slot *to)
{
	static const uint8_t order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX,
					 REG_RSI, REG_RDI, REG_RBP, REG_RSP,
					 REG_R8,  REG_R9,  REG_R10, REG_R11,
					 REG_R12, REG_R13, REG_R14, REG_R15 };

	for (size_t i = 0; i < sizeof(order); i++)
		to->registers[i] = (uint64_t)from->gregs[order[i]];
	to->register_count = sizeof(order);
	to->pc = (uint64_t)from->gregs[REG_RIP];
	// The instruction `syscall` leaves its return address in rcx.
	to->after_syscall = from->gregs[REG_RCX] == from->gregs[REG_RIP];
	return (uintptr_t)from->gregs[REG_RSP];
}
#elif defined(__aarch64__)
static uintptr_t copy_registers(const mcontext_t *from, struct channel_slot *to)
{
	const uint32_t svc = 0xd4000001;

	for (size_t i = 0; i + 1 < CHANNEL_REGISTERS; i++)
		to->registers[i] = from->regs[i];
	to->registers[CHANNEL_REGISTERS - 1] = from->sp;
	to->register_count = CHANNEL_REGISTERS;
	to->pc = from->pc;
	to->after_syscall = from->pc % PAGE_BYTES &&
			    ((const uint32_t *)from->pc)[-1] == svc;
	return from->sp;
}
#else
// The recorder does not preload the library on another processor.
static uintptr_t copy_registers(const mcontext_t *from, struct channel_slot *to)
{
	return (void)from, (void)to, 0;
}
#endif

// Of a stack that is not the thread's own, such as a coroutine's, no more is
// known to be mapped than the page in use. The recorder reads the rest.
static void copy_stack(uintptr_t sp, struct channel_slot *slot)
{
	const uintptr_t end =
		sp >= timer.stack_low && sp < timer.stack_high
			? timer.stack_high
			: (sp + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES;
	// NOLINTNEXTLINE(performance-no-int-to-ptr): it is a register's value
	const volatile uint64_t *words = (const uint64_t *)sp;
	size_t count = (end - sp) / sizeof(*words);

	if (count > SLOT_STACK_WORDS)
		count = SLOT_STACK_WORDS;
	for (size_t i = 0; i < count; i++)
		slot->stack[i] = words[i];
	slot->stack_bytes = (uint32_t)(count * sizeof(*words));
}

// The lock may have been unmapped, so the kernel compares its owner: this call
// wakes no one and moves no one, and fails unless the word holds the value.
static uint32_t held_lock(pid_t pid)
{
	for (size_t i = 0; i < CHANNEL_LOCKS; i++) {
		const struct channel_lock *lock = &channel->locks[i];
		const uint32_t name = lock->name;
		const uint64_t addr = lock->owner_addr;

		if (lock->pid == pid &&
		    !syscall(SYS_futex, addr, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L,
			     addr, timer.tid) &&
		    name == lock->name)
			return name;
	}
	return 0;
}

static void take_sample(const ucontext_t *context)
{
	for (size_t i = 0; i < CHANNEL_SLOTS; i++) {
		struct channel_slot *slot = &channel->slots[i];
		uint8_t state = SLOT_FREE;

		if (channel->states[i] != SLOT_FREE ||
		    !atomic_compare_exchange_strong(&channel->states[i], &state,
						    SLOT_FILLING))
			continue;
		copy_stack(copy_registers(&context->uc_mcontext, slot), slot);
		slot->pid = (pid_t)syscall(SYS_getpid);
		slot->tid = timer.tid;
		slot->loaded_ns = loaded_ns;
		slot->held_lock = held_lock(slot->pid);
		slot->time_ns = read_clock(CLOCK_MONOTONIC);
		slot->cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
		channel->states[i] = SLOT_FULL;
		return;
	}
	channel->lost++;
}

// A child of a bare clone() has its parent's record, and none of its timers.
static void stop_timer(void *unused)
{
	(void)unused;
	if (timer.tid == syscall(SYS_gettid))
		syscall(SYS_timer_delete, timer.id);
	timer.tid = 0;
}

// One tick in each period is sampled, and the end of each call that has
// outlasted several.
static bool is_due(const siginfo_t *info)
{
	const uint64_t tick_ns = channel->tick_ns;

	if ((uint64_t)info->si_overrun * INTERVAL_NS >= 2 * tick_ns)
		return true;

	const bool is_turn = timer.rest_ns < tick_ns;

	timer.rest_ns =
		(is_turn ? channel->period_ns : timer.rest_ns) - tick_ns;
	return is_turn;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	const int saved = errno;

	if (info->si_code != SI_TIMER) {
		if (cancel_handler)
			cancel_handler(number, info, context);
	} else if (channel->is_closed) {
		stop_timer(NULL);
	} else if (timer.tid && is_due(info)) {
		take_sample(context);
	}
	errno = saved;
}

// glibc's own handler, if it has installed one, is called from ours.
static bool catch_signal(void)
{
	struct sigaction ours = { .sa_sigaction = on_signal,
				  .sa_flags = SA_SIGINFO | SA_RESTART |
					      SA_ONSTACK };
	struct sigaction old;

	if (set_action(TIMER_SIGNAL, NULL, &old))
		return false;
	if (old.sa_flags & SA_SIGINFO && old.sa_sigaction != on_signal)
		cancel_handler = old.sa_sigaction;
	return !set_action(TIMER_SIGNAL, &ours, NULL);
}

// The first signal comes at the first tick, so that short threads get one.
static void start_timer(void)
{
	const int saved = errno;
	const pid_t tid = (pid_t)syscall(SYS_gettid);
	const struct itimerspec times = { .it_interval.tv_nsec = INTERVAL_NS,
					  .it_value.tv_nsec = INTERVAL_NS };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = TIMER_SIGNAL };

	event._sigev_un._tid = tid;
	timer.tid = 0;
	if (!channel->is_closed &&
	    !syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event,
		     &timer.id)) {
		timer.tid = tid;
		pthread_setspecific(exit_key, &timer);
		syscall(SYS_timer_settime, timer.id, 0, &times, NULL);
	}
	errno = saved;
}

// glibc puts a thread's own record at the top of its stack. The last call is a
// jump, so this leaves no frame.
static void *run_thread(void *context)
{
	struct thread_start *start = context;
	void *(*const body)(void *) = start->body;
	void *const argument = start->argument;

	timer.stack_high = (uintptr_t)pthread_self();
	timer.stack_low = timer.stack_high - start->stack_bytes + PAGE_BYTES;
	start->is_taken = false;
	start_timer();
	return body(argument);
}

// Null if the thread is to run without a timer. malloc is not used, since
// freeing would give each thread an arena.
static struct thread_start *prepare_start(void *(*body)(void *), void *argument,
					  const pthread_attr_t *attr)
{
	pthread_attr_t usual;

	for (size_t i = 0; channel && i < MOST_STARTING; i++) {
		struct thread_start *start = &starts[i];

		if (atomic_exchange(&start->is_taken, true))
			continue;
		start->body = body;
		start->argument = argument;
		pthread_attr_init(&usual);
		pthread_attr_getstacksize(attr ?: &usual, &start->stack_bytes);
		pthread_attr_destroy(&usual);
		return start;
	}
	return NULL;
}

// Another library's constructor may call these before ours has run.
#define NEXT(name)                                       \
	({                                               \
		static __typeof__(name) *_Atomic next_;  \
		if (!next_)                              \
			next_ = dlsym(RTLD_NEXT, #name); \
		(__typeof__(name) *)next_;               \
	})

static void set_up(void);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
			    void *(*body)(void *), void *argument)
{
	set_up();

	struct thread_start *start = prepare_start(body, argument, attr);
	const int error = NEXT(pthread_create)(
		thread, attr, start ? run_thread : body, start ?: argument);

	if (error && start)
		start->is_taken = false;
	return error;
}

// Both processors return an int where they return a pointer.
EXPORTED int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
	set_up();

	struct thread_start *start =
		prepare_start((void *)body, argument, NULL);
	const int result = NEXT(thrd_create)(
		thread, start ? (thrd_start_t)(void *)run_thread : body,
		start ?: argument);

	if (result != thrd_success && start)
		start->is_taken = false;
	return result;
}

// Its first use installs glibc's handler in place of ours.
EXPORTED int pthread_cancel(pthread_t thread)
{
	const int error = NEXT(pthread_cancel)(thread);

	if (channel)
		catch_signal();
	return error;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Null if the recording is over. No descriptor stays open.
static struct channel *open_channel(void)
{
	char path[PATH_MAX];
	Dl_info library;
	struct stat status;

	if (!dladdr(&channel, &library) ||
	    strlen(library.dli_fname) + sizeof(CHANNEL_LINK) > sizeof(path))
		return NULL;

	const char *slash = strrchr(library.dli_fname, '/');
	const size_t len = slash ? (size_t)(slash + 1 - library.dli_fname) : 0;

	memcpy(mempcpy(path, library.dli_fname, len), CHANNEL_LINK,
	       sizeof(CHANNEL_LINK));
	// After a recorder was killed, another process may get its id.
	if (stat(path, &status) || status.st_size != sizeof(struct channel))
		return NULL;

	const int fd = open(path, O_RDWR | O_CLOEXEC);
	struct channel *found = mmap(NULL, sizeof(*found),
				     PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (fd >= 0)
		close(fd);
	if (found == MAP_FAILED || found->magic != CHANNEL_MAGIC)
		return NULL;
	madvise(found, sizeof(*found), MADV_DONTDUMP);
	return found;
}

__attribute__((constructor)) static void set_up(void)
{
	static atomic_bool has_begun;
	struct rlimit limit = { 0 };

	if (atomic_exchange(&has_begun, true))
		return;

	const int saved = errno;

	// sigaction itself refuses glibc's own signals.
	set_action = dlsym(RTLD_DEFAULT, "__libc_sigaction");
	channel = set_action ? open_channel() : NULL;
	if (channel &&
	    (pthread_key_create(&exit_key, stop_timer) ||
	     pthread_atfork(NULL, NULL, start_timer) || !catch_signal()))
		channel = NULL;
	if (channel) {
		// The kernel puts these bytes above the first frame.
		timer.stack_high = getauxval(AT_RANDOM);
		getrlimit(RLIMIT_STACK, &limit);
		timer.stack_low =
			timer.stack_high - (limit.rlim_cur < MOST_STACK_BYTES
						    ? limit.rlim_cur
						    : MOST_STACK_BYTES);
		loaded_ns = read_clock(CLOCK_MONOTONIC);
		start_timer();
	}
	errno = saved;
}
