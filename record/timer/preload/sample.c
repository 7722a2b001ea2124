// The signal handler. It touches no memory of the program's and no variable of
// the thread's: the kernel copies the stack, and stops at a page that cannot be
// read.
//
// The signal is the one that the C library keeps for cancelling threads. No
// program can block, catch or wait for it through that library, so its own
// handlers and masks stay as it set them, and a thread that blocks all signals
// is sampled too.
#include <linux/futex.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>

#include "record/timer/preload/preload.h"

enum {
	COST_FACTOR = 5
};

// As the kernel takes it.
struct signal_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);

// Returns how many bytes could be read.
static size_t copy_memory(uintptr_t from, size_t len, const struct iovec *to,
			  size_t pieces)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): it is a register's value
	const struct iovec source = { (void *)from, len };
	const long copied = SYS(process_vm_readv, SYS(gettid, 0), (long)to,
				(long)pieces, (long)&source, 1);

	return copied > 0 ? (size_t)copied : 0;
}

#if defined(__x86_64__)
enum {
	HAS_RESTORER = 0x04000000
};

// Unwinders know a signal's frame by these very instructions.
void return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n nop\n"
	"return_from_signal: movq $15, %rax\n syscall\n .popsection");

static uintptr_t stack_pointer(const mcontext_t *from)
{
	return (uintptr_t)from->gregs[REG_RSP];
}

static void copy_registers(const mcontext_t *from, struct channel_sample *to)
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
}
#elif defined(__aarch64__)

static uintptr_t stack_pointer(const mcontext_t *from)
{
	return from->sp;
}

static void copy_registers(const mcontext_t *from, struct channel_sample *to)
{
	const uint32_t svc = 0xd4000001;
	uint32_t last = 0;

	for (size_t i = 0; i + 1 < CHANNEL_REGISTERS; i++)
		to->registers[i] = from->regs[i];
	to->registers[CHANNEL_REGISTERS - 1] = from->sp;
	to->register_count = CHANNEL_REGISTERS;
	to->pc = from->pc;
	copy_memory(from->pc - sizeof(last), sizeof(last),
		    &(struct iovec){ &last, sizeof(last) }, 1);
	to->after_syscall = last == svc;
}
#else
// The recorder does not preload the library on another processor.
static uintptr_t stack_pointer(const mcontext_t *from)
{
	return (uintptr_t)from;
}

static void copy_registers(const mcontext_t *from, struct channel_sample *to)
{
	(void)from, (void)to;
}
#endif

#if !defined(__x86_64__)
// The kernel supplies the way back.
#define HAS_RESTORER 0
#define return_from_signal NULL
#endif

// The lock may have been unmapped, so the kernel compares its owner: this call
// wakes no one and moves no one, and fails unless the word holds the value.
static uint32_t held_lock(int tid)
{
	for (size_t i = 0; i < CHANNEL_LOCKS; i++) {
		const struct channel_lock *lock = &process.channel->locks[i];
		const uint32_t name = lock->name;
		const long addr = (long)lock->owner_addr;

		if (lock->pid == process.pid &&
		    !SYS(futex, addr, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, addr,
			 tid) &&
		    name == lock->name)
			return name;
	}
	return 0;
}

// Returns how many it got.
static uint8_t claim_blocks(size_t bytes, uint16_t *blocks_out)
{
	struct channel *channel = process.channel;
	const size_t all =
		MIN((process.channel_bytes - sizeof(*channel)) / BLOCK_BYTES,
		    (size_t)CHANNEL_MOST_BLOCKS);
	uint8_t count = 0;

	for (uint16_t i = 0; i < all && count < SAMPLE_MOST_BLOCKS &&
			     (size_t)count * BLOCK_BYTES < bytes;
	     i++) {
		uint8_t state = BLOCK_FREE;

		if (channel->states[i] == BLOCK_FREE &&
		    atomic_compare_exchange_strong(&channel->states[i], &state,
						   BLOCK_TAKEN))
			blocks_out[count++] = i;
	}
	return count;
}

static void take_sample(const struct thread *thread, const mcontext_t *context,
			uint64_t cpu_ns)
{
	struct channel *channel = process.channel;
	const uintptr_t sp = stack_pointer(context);
	// On a coroutine's stack this is too much, or wraps round.
	const size_t len = MIN(thread->stack_top - sp - 1,
			       (size_t)SAMPLE_MOST_BLOCKS * BLOCK_BYTES) +
			   1;
	uint16_t blocks[SAMPLE_MOST_BLOCKS];
	struct iovec pieces[SAMPLE_MOST_BLOCKS];
	const uint8_t count =
		claim_blocks(sizeof(struct channel_sample) + len, blocks);

	if (!count) {
		channel->lost++;
		return;
	}

	struct channel_sample *sample = &channel->blocks[blocks[0]].sample;

	for (size_t i = 0; i < count; i++) {
		const size_t used = i ? 0 : sizeof(*sample);

		sample->blocks[i] = blocks[i];
		pieces[i] =
			(struct iovec){ channel->blocks[blocks[i]].bytes + used,
					BLOCK_BYTES - used };
	}
	sample->block_count = count;
	sample->stack_bytes = (uint32_t)copy_memory(sp, len, pieces, count);
	copy_registers(context, sample);
	sample->pid = process.pid;
	sample->tid = thread->tid;
	sample->loaded_ns = process.loaded_ns;
	sample->is_user_only = process.mode == MODE_USER_TIME;
	sample->held_lock = held_lock(thread->tid);
	sample->time_ns = read_clock(CLOCK_MONOTONIC);
	sample->cpu_ns = cpu_ns;
	channel->states[blocks[0]] = BLOCK_SAMPLE;
}

// However slow the machine, samples take only a small part of a thread's time.
static void sample_sparingly(struct thread *thread, const mcontext_t *context)
{
	const uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);

	if (start_ns < thread->next_cpu_ns)
		return;
	take_sample(thread, context, start_ns);
	thread->next_cpu_ns =
		start_ns +
		MIN(COST_FACTOR *
			    (read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns),
		    4 * process.channel->period_ns);
}

// One tick in each period is sampled, and the end of each call that has
// outlasted several.
static bool is_due(struct thread *thread, const siginfo_t *info)
{
	const uint64_t tick_ns = process.channel->tick_ns;

	if ((uint64_t)info->si_overrun * INTERVAL_NS >= 3 * tick_ns / 2)
		return true;

	const bool is_turn = thread->rest_ns < tick_ns;

	thread->rest_ns =
		(is_turn ? process.channel->period_ns : thread->rest_ns) -
		tick_ns;
	return is_turn;
}

static enum mode mode_that_recorder_wants(void)
{
	if (process.channel->is_closed)
		return MODE_ASLEEP;
	for (size_t i = 0; i < CHANNEL_RING_USERS; i++)
		if (process.channel->ring_users[i] == process.pid)
			return MODE_USER_TIME;
	return MODE_ALL_TIME;
}

// The C library's handler may never return, so it gets the mask that it would
// have had.
static void pass_on(int number, siginfo_t *info, ucontext_t *context)
{
	const uint64_t mask =
		context->uc_sigmask.__val[0] | UINT64_C(1) << (number - 1);

	if (!cancel_handler)
		return;
	SYS(rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
	cancel_handler(number, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct thread *thread = info->si_value.sival_ptr;

	if (info->si_code != SI_TIMER) {
		pass_on(number, info, context);
	} else if (process_enter()) {
		const enum mode wanted = mode_that_recorder_wants();

		if (wanted != MODE_ASLEEP && is_due(thread, info))
			sample_sparingly(thread,
					 &((ucontext_t *)context)->uc_mcontext);
		process_leave();
		process_restrict(wanted);
	}
}

// All other signals wait meanwhile: a garbage collector's must not find the
// thread on our stack.
bool catch_signal(void)
{
	const struct signal_action ours = { on_signal,
					    SA_SIGINFO | SA_RESTART |
						    SA_ONSTACK | HAS_RESTORER,
					    return_from_signal, UINT64_MAX };
	struct signal_action old = { 0 };

	if (SYS(rt_sigaction, process.signal, 0, (long)&old, sizeof(old.mask)))
		return false;
	if (old.handler == on_signal)
		return true;
	if (old.flags & SA_SIGINFO)
		cancel_handler = old.handler;
	return !SYS(rt_sigaction, process.signal, (long)&ours, 0,
		    sizeof(ours.mask));
}
