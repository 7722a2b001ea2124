// Gives each thread a timer, and takes them all away again.
#include <errno.h>
#include <sys/mman.h>
#include <threads.h>

#include "record/timer/preload/preload.h"

enum {
	// A thread's clocks that advance at the kernel's ticks: at all of them,
	// or at those in user code. Setting a timer on its exact clock would
	// make the scheduler look at it, and on a busy CPU take its turn away.
	CLOCK_OF_ALL_TICKS = 4,
	CLOCK_OF_USER_TICKS = 5,
	// For each new thread, so many are checked for having exited.
	THREADS_CHECKED = 4,
	// Another thread is waited for in so many naps.
	MOST_NAPS = 10000,
	NAP_NS = 100000,
};

static struct thread *_Atomic threads, *_Atomic last_checked;
static __thread struct thread *self __attribute__((tls_model("initial-exec")));

static bool stop_timer(struct thread *thread)
{
	const int timer = atomic_exchange(&thread->timer, NO_TIMER);

	return timer != NO_TIMER && !SYS(timer_delete, timer);
}

// The first signal comes at the first tick, so that short threads get one.
static void start_timer(struct thread *thread)
{
	const struct itimerspec times = { .it_interval.tv_nsec = INTERVAL_NS,
					  .it_value.tv_nsec = INTERVAL_NS };
	const int tid = thread->tid;
	const enum mode mode = process.mode;
	const long clock =
		~(long)tid * 8 + (mode == MODE_ALL_TIME ? CLOCK_OF_ALL_TICKS
							: CLOCK_OF_USER_TICKS);
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = process.signal,
				  .sigev_value.sival_ptr = thread };
	int timer = NO_TIMER;

	event._sigev_un._tid = tid;
	if (mode == MODE_ASLEEP || process.channel->is_closed ||
	    SYS(timer_create, clock, (long)&event, (long)&timer))
		return;
	SYS(timer_settime, timer, 0, (long)&times);
	thread->timer = timer;
}

// Nothing runs when a thread exits, so its timer and memory are taken here.
static struct thread *claim_exited(void)
{
	for (int i = 0; threads && i < THREADS_CHECKED; i++) {
		struct thread *thread = last_checked;

		last_checked = thread =
			thread && thread->next ? thread->next : threads;

		int tid = thread->tid;

		if ((tid == THREAD_GONE ||
		     (tid > 0 && SYS(tgkill, process.pid, tid, 0) == -ESRCH)) &&
		    atomic_compare_exchange_strong(&thread->tid, &tid,
						   THREAD_STARTING)) {
			stop_timer(thread);
			return thread;
		}
	}
	return NULL;
}

struct thread *thread_claim(void)
{
	struct thread *thread = claim_exited();

	if (thread)
		return thread;

	const long at = SYS(mmap, 0, sizeof(*thread), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1);

	if (at < 0)
		return NULL;
	// NOLINTNEXTLINE(performance-no-int-to-ptr): as the kernel gives it
	thread = (struct thread *)at;
	thread->timer = NO_TIMER;
	thread->next = threads;
	while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
		continue;
	return thread;
}

struct thread *thread_self(void)
{
	return self;
}

void thread_use_signal_stack(struct thread *thread)
{
	const stack_t ours = { .ss_sp = thread->signal_stack,
			       .ss_size = sizeof(thread->signal_stack) };
	stack_t old = { 0 };

	if (!SYS(sigaltstack, 0, (long)&old) && old.ss_flags & SS_DISABLE)
		SYS(sigaltstack, (long)&ours);
}

void thread_begin(struct thread *thread, uintptr_t stack_top)
{
	if (!process_enter())
		return;
	self = thread;
	thread->stack_top = stack_top;
	thread->rest_ns = thread->next_cpu_ns = 0;
	thread->tid = (int)SYS(gettid, 0);
	thread_use_signal_stack(thread);
	start_timer(thread);
	process_leave();
}

// There is a limit, since the caller may be a signal handler that has
// interrupted the very thread that it would wait for.
void process_await_others(void)
{
	const struct timespec nap = { .tv_nsec = NAP_NS };

	for (int i = 0; process.inside && i < MOST_NAPS; i++)
		SYS(nanosleep, (long)&nap);
}

// A child of vfork or of a bare clone sees its parent's threads, but has none
// of their timers.
static bool is_same_process(void)
{
	return SYS(getpid, 0) == process.pid;
}

void process_restrict(enum mode mode)
{
	enum mode old = process.mode;

	if (old >= mode || !is_same_process())
		return;
	while (old < mode &&
	       !atomic_compare_exchange_weak(&process.mode, &old, mode))
		continue;
	process_await_others();
	for (struct thread *thread = threads; thread; thread = thread->next)
		if (stop_timer(thread))
			start_timer(thread);
}

void process_forked(void)
{
	process.inside = 0;
	// In a new PID namespace, its ids would be strangers' to the recorder.
	if (process.mode == MODE_ASLEEP || process.is_filtered ||
	    !SYS(getppid, 0)) {
		process.mode = MODE_ASLEEP;
		return;
	}
	process.pid = (int)SYS(getpid, 0);
	for (struct thread *thread = threads; thread; thread = thread->next) {
		thread->timer = NO_TIMER;
		thread->tid = THREAD_GONE;
	}
	if (self)
		thread_begin(self, self->stack_top);
}

// A thread's own variables lie above its stack. The last call is a jump, so
// this leaves no frame.
static void *run_thread(void *context)
{
	struct thread *thread = context;

	thread_begin(thread, (uintptr_t)&self);
	return thread->body(thread->argument);
}

// Null if the thread is to run without a timer.
static struct thread *prepare(void *(*body)(void *), void *argument)
{
	if (process.is_filtered || !process_enter())
		return NULL;

	// An older glibc installs its handler when libpthread is loaded.
	struct thread *thread =
		is_same_process() && catch_signal() ? thread_claim() : NULL;

	process_leave();
	if (thread) {
		thread->body = body;
		thread->argument = argument;
	}
	return thread;
}

static int after_creating(struct thread *thread, int error)
{
	if (thread && error)
		thread->tid = THREAD_GONE;
	return error;
}

int our_pthread_create(void *id, const void *attributes, void *(*body)(void *),
		       void *argument) REPLACES(pthread_create);
int our_pthread_create(void *id, const void *attributes, void *(*body)(void *),
		       void *argument)
{
	if (!NEXT(pthread_create))
		return EAGAIN;
	set_up();

	struct thread *thread = prepare(body, argument);

	return after_creating(thread,
			      NEXT(pthread_create)(id, attributes,
						   thread ? run_thread : body,
						   thread ?: argument));
}

// The body returns an int, and both processors do that as with a pointer.
int our_thrd_create(void *id, void *(*body)(void *), void *argument)
	REPLACES(thrd_create);
int our_thrd_create(void *id, void *(*body)(void *), void *argument)
{
	if (!NEXT(thrd_create))
		return thrd_error;
	set_up();

	struct thread *thread = prepare(body, argument);

	return after_creating(thread,
			      NEXT(thrd_create)(id, thread ? run_thread : body,
						thread ?: argument));
}

// Its first use installs the C library's handler in place of ours.
int our_pthread_cancel(uintptr_t id) REPLACES(pthread_cancel);
int our_pthread_cancel(uintptr_t id)
{
	const int error =
		NEXT(pthread_cancel) ? NEXT(pthread_cancel)(id) : ESRCH;

	if (process_enter()) {
		catch_signal();
		process_leave();
	}
	return error;
}
