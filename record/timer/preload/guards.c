// The calls after which a timer, its signal stack or the shared memory could be
// noticed. The library gives way before each takes effect.
#include <elf.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

#include "record/timer/preload/preload.h"

enum {
	// The kernel's frame for a signal, if it is too old to say.
	LEAST_FRAME_BYTES = 2048,
	// What the handler needs beyond the kernel's frame.
	HANDLER_STACK_BYTES = 1024,
	// What one of the program's is taken to need.
	OTHER_HANDLER_BYTES = 4096,
	// So much of the shared memory is kept where it would be locked.
	LOCKED_CHANNEL_BYTES = 256 * 1024,
};

// A filter may forbid any call, even the one that returns from a signal.
static void before_filter(void)
{
	process_restrict(MODE_ASLEEP);
	process.is_filtered = true;
}

static void before_call(long number, long first, long second)
{
	if (counting_before_call)
		counting_before_call(number, first, second);
	if ((number == SYS_seccomp && (int)first <= SECCOMP_SET_MODE_FILTER) ||
	    (number == SYS_prctl && (int)first == PR_SET_SECCOMP)) {
		before_filter();
	} else if (number == SYS_io_uring_setup ||
		   number == SYS_io_uring_enter) {
		set_up();
		process_restrict(MODE_USER_TIME);
	} else if ((number == SYS_ptrace && (int)first == PTRACE_TRACEME) ||
		   (number == SYS_rt_sigaction &&
		    (int)first == process.signal && second)) {
		process_restrict(MODE_ASLEEP);
	}
}

// These end in a jump, so a thread that is cloned or blocked there has no frame
// of ours.
long our_syscall(long number, long a, long b, long c, long d, long e, long f)
	REPLACES(syscall);
long our_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	before_call(number, a, b);
	return NEXT(syscall)(number, a, b, c, d, e, f);
}

int our_prctl(long option, long a, long b, long c, long d) REPLACES(prctl);
int our_prctl(long option, long a, long b, long c, long d)
{
	before_call(SYS_prctl, option, a);
	return NEXT(prctl)(option, a, b, c, d);
}

long our_ptrace(long request, long pid, long a, long b) REPLACES(ptrace);
long our_ptrace(long request, long pid, long a, long b)
{
	before_call(SYS_ptrace, request, pid);
	return NEXT(ptrace)(request, pid, a, b);
}

// Our signal can come while the program's handler runs on its signal stack.
// Many runtimes keep a small one only to report a crash, which does no harm.
static void check_nested_handlers(void)
{
	if (process.has_stack_handler && process.has_tight_stack)
		process_restrict(MODE_ASLEEP);
}

int our_sigaction(int number, const struct sigaction *action,
		  struct sigaction *old_out) REPLACES(sigaction);
int our_sigaction(int number, const struct sigaction *action,
		  struct sigaction *old_out)
{
	const bool is_crash = number == SIGSEGV || number == SIGBUS ||
			      number == SIGILL || number == SIGFPE ||
			      number == SIGABRT || number == SIGTRAP;

	if (action && action->sa_flags & SA_ONSTACK && !is_crash &&
	    action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) {
		process.has_stack_handler = true;
		check_nested_handlers();
	}
	return NEXT(sigaction)(number, action, old_out);
}

// The program never learns of our signal stack. One of its own takes the place
// of ours for as long as it is set.
int our_sigaltstack(const stack_t *stack, stack_t *old_out)
	REPLACES(sigaltstack);
int our_sigaltstack(const stack_t *stack, stack_t *old_out)
{
	const stack_t wanted = stack ? *stack : (stack_t){ 0 };
	const bool disables = wanted.ss_flags & SS_DISABLE;

	if (stack && !disables && getauxval) {
		const size_t frame =
			getauxval(AT_MINSIGSTKSZ) ?: LEAST_FRAME_BYTES;

		if (wanted.ss_size < frame + HANDLER_STACK_BYTES)
			process_restrict(MODE_ASLEEP);
		if (wanted.ss_size <
		    2 * frame + HANDLER_STACK_BYTES + OTHER_HANDLER_BYTES)
			process.has_tight_stack = true;
		check_nested_handlers();
	}

	struct thread *thread = thread_self();
	const int result = NEXT(sigaltstack)(stack, old_out);

	if (result || !thread)
		return result;
	if (old_out && old_out->ss_sp == thread->signal_stack)
		*old_out = (stack_t){ .ss_flags = SS_DISABLE };
	if (disables && process_enter()) {
		thread_use_signal_stack(thread);
		process_leave();
	}
	return 0;
}

// All that is mapped counts against the limit on locked memory.
static void shrink_channel(void)
{
	const size_t bytes = process.channel_bytes;
	struct rlimit limit = { 0 };

	if (bytes <= LOCKED_CHANNEL_BYTES || process.is_filtered ||
	    !SYS(geteuid, 0) ||
	    SYS(prlimit64, 0, RLIMIT_MEMLOCK, 0, (long)&limit) ||
	    limit.rlim_cur == RLIM_INFINITY)
		return;
	process.channel_bytes = LOCKED_CHANNEL_BYTES;
	process_await_others();
	SYS(munmap, (long)process.channel + LOCKED_CHANNEL_BYTES,
	    (long)(bytes - LOCKED_CHANNEL_BYTES));
}

int our_mlockall(int flags) REPLACES(mlockall);
int our_mlockall(int flags)
{
	before_call(SYS_mlockall, flags, 0);
	shrink_channel();
	return NEXT(mlockall)(flags);
}
