// Tells what a futex is part of. The layouts are those of glibc on a 64-bit
// machine, and a holder is believed only if it is a thread of the program's.
#include <inttypes.h>
#include <linux/futex.h>

#include "model/plain_name.h"
#include "record/waits/holders.h"

enum {
	// A contended mutex holds this, in glibc and in most other libraries.
	MUTEX_CONTENDED = 2,
	MUTEX_OWNER_OFF = 8,
	// A rwlock has two futexes, in its second pair of words.
	RWLOCK_FUTEXES_OFF = 8,
	RWLOCK_WRITER_OFF = 24,
	// A variable up to this size is nothing but the lock, or its like.
	LARGEST_OBJECT_BYTES = 64,
	// The library's function that was called lies within so many frames.
	TELLING_FRAMES = 4,
};

enum futex_use {
	USE_JOIN,
	USE_CONDITION,
	USE_RWLOCK,
	USE_SEMAPHORE,
	USE_BARRIER,
	USE_ONCE,
	USE_MUTEX,
	USE_LOCK,
	USE_OTHER,
};

static const struct {
	// How the names of the functions that use it so begin, less
	// underscores.
	const char *prefix;
	const char *noun;
	enum wait_kind kind;
} uses[] = {
	[USE_JOIN] = { "pthread_join", "thread", WAIT_THREAD },
	[USE_CONDITION] = { "pthread_cond_", "condition variable",
			    WAIT_CONDITION },
	[USE_RWLOCK] = { "pthread_rwlock_", "rwlock", WAIT_LOCK },
	[USE_SEMAPHORE] = { "new_sem_wait", "semaphore", WAIT_CONDITION },
	[USE_BARRIER] = { "pthread_barrier_", "barrier", WAIT_CONDITION },
	[USE_ONCE] = { "cxa_guard_", "initialization", WAIT_LOCK },
	[USE_MUTEX] = { "pthread_mutex_", "mutex", WAIT_LOCK },
	[USE_LOCK] = { "lll_lock_wait", "lock", WAIT_LOCK },
	[USE_OTHER] = { NULL, "futex", WAIT_CONDITION },
};

// Of several that fit, as pthread_mutex_lock and the lll_lock_wait that it
// calls do, the outer one tells more.
static enum futex_use use_in_stack(struct tracker *tracker, uint32_t stack)
{
	const struct profile *prof = tracker->run.prof;
	const struct live_symbols *symbols = tracker->code.symbols;
	enum futex_use found = USE_OTHER;

	for (int depth = 0;
	     stack && depth < TELLING_FRAMES && found >= USE_LOCK;
	     depth++, stack = prof->stacks.at[stack].caller) {
		const struct location at = *stack_location(prof, stack);
		const char *name = symbols->function_at(symbols->context,
							at.module, at.addr);

		for (enum futex_use use = 0; name && use < USE_OTHER; use++)
			if (span_starts(span_of(name + strspn(name, "_GI")),
					uses[use].prefix))
				found = use;
	}
	return found;
}

// Where the C library has no symbols for its inner functions, the call tells.
static enum futex_use use_of(struct tracker *tracker,
			     struct live_thread *thread, uint32_t stack)
{
	const struct futex_call *call = &thread->target.futex;
	const uint32_t command = call->operation & (uint32_t)FUTEX_CMD_MASK;
	const enum futex_use use = use_in_stack(tracker, stack);
	uint32_t words[2] = { 0 };

	if (use != USE_OTHER)
		return use;
	if (command == FUTEX_LOCK_PI)
		return USE_MUTEX;
	if (!(call->operation & FUTEX_PRIVATE_FLAG) &&
	    holder_among_siblings(tracker, thread, (pid_t)call->value))
		return USE_JOIN;
	if (call->value == MUTEX_CONTENDED)
		return USE_LOCK;
	// A semaphore is its value, and then how many wait for it.
	if (command == FUTEX_WAIT_BITSET && !call->value &&
	    call->run_addr % sizeof(words) == 0 &&
	    call->operation & FUTEX_CLOCK_REALTIME &&
	    proc_copy(thread->id, call->run_addr, words, sizeof(words)) &&
	    words[1])
		return USE_SEMAPHORE;
	return USE_OTHER;
}

// A module's variables follow its code, so the last mapping below is the one.
static str_id name_variable(struct tracker *tracker,
			    const struct address_space *space,
			    uint64_t run_addr)
{
	const struct live_symbols *symbols = tracker->code.symbols;
	const size_t below = vec_count_up_to(&space->mappings, start, run_addr);
	SCOPED(buffer_clear) struct buffer name = { 0 };

	if (!below)
		return 0;

	const struct mapping *code = &space->mappings.at[below - 1];
	const struct live_variable variable =
		symbols->variable_at(symbols->context, code->module,
				     code->module_addr, run_addr - code->start);

	if (!variable.name)
		return 0;
	plain_name(
		span_first(span_of(variable.name), strcspn(variable.name, "@")),
		&name);
	if (variable.size > LARGEST_OBJECT_BYTES && variable.offset)
		buffer_printf(&name, "+0x%" PRIx64, variable.offset);
	return profile_intern(tracker->run.prof, buffer_span(&name));
}

void futex_identify(struct tracker *tracker, struct live_thread *thread,
		    uint32_t stack)
{
	struct profile *prof = tracker->run.prof;
	struct wait_target *target = &thread->target;
	const enum futex_use use = use_of(tracker, thread, stack);
	uint64_t run_addr = target->futex.run_addr;

	target->kind = uses[use].kind;
	if (use == USE_JOIN) {
		target->name = profile_string(prof, uses[use].noun);
		target->source = HOLDER_GIVEN;
		target->holder = holder_among_siblings(
			tracker, thread, (pid_t)target->futex.value);
		return;
	}
	// These two wait on either word of a pair.
	if (use == USE_CONDITION || use == USE_RWLOCK)
		run_addr -= run_addr % sizeof(uint64_t);
	if (use == USE_RWLOCK)
		run_addr -= RWLOCK_FUTEXES_OFF;
	if (use == USE_RWLOCK || use == USE_MUTEX || use == USE_LOCK) {
		target->source = HOLDER_IN_MEMORY;
		target->owner_addr =
			run_addr + (use == USE_RWLOCK ? RWLOCK_WRITER_OFF
						      : MUTEX_OWNER_OFF);
	}
	target->name =
		name_variable(tracker, &thread->process->space, run_addr);
	if (target->name)
		return;

	AUTO_FREE char *name =
		xasprintf("%s" FUTEX_AT "%" PRIx64, uses[use].noun, run_addr);

	target->name = profile_string(prof, name);
}
