// Tells what a futex is part of: by the functions that wait on it, or else by
// the memory around it. Its value alone proves nothing, since most locks and
// some conditions wait on 2.
#include <inttypes.h>

#include "model/names.h"
#include "record/waits/holders.h"
#include "record/waits/layouts.h"
#include "record/waits/wrapper.h"

enum {
	GLIBC_LOCK_CONTENDED = 2,
	// A variable up to this size is nothing but the lock, or its like.
	LARGEST_OBJECT_BYTES = 64,
	// The library's function that was called lies within so many frames.
	TELLING_FRAMES = 7,
	MOST_NAMES = 7,
};

enum futex_use {
	USE_UNKNOWN,
	USE_JOIN,
	USE_CONDITION,
	USE_RWLOCK,
	USE_SEMAPHORE,
	USE_BARRIER,
	USE_ONCE,
	USE_MUTEX,
	USE_LOCK,
	// A thread sleeps until another has work or a result for it.
	USE_WAKE_UP,
	// From here on, it does not matter which futex it is.
	USE_PARKING,
	USE_SLEEP,
	USE_COUNT,
};

static const struct {
	const char *noun;
	enum wait_kind kind;
	// How the names of the C library's functions that use it so begin, less
	// underscores.
	const char *libc[MOST_NAMES];
	// Parts of the symbols of other runtimes, as C++ and Rust mangle them.
	const char *others[MOST_NAMES];
} uses[USE_COUNT] = {
	[USE_UNKNOWN] = { .noun = "futex" },
	[USE_JOIN] = { "thread", WAIT_THREAD,
		       .libc = { "pthread_join", "pthread_clockjoin",
				 "pthread_timedjoin", "thrd_join" } },
	[USE_CONDITION] = { "condition variable", WAIT_CONDITION,
			    .libc = { "pthread_cond_", "cnd_" },
			    .others = { "7Condvar4wait", "7Condvar12wait_",
					"7Condvar19wait_",
					"7Condvar21wait_" } },
	[USE_RWLOCK] = { "rwlock", WAIT_LOCK, .libc = { "pthread_rwlock_" },
			 .others = { "6RwLock14read_contended",
				     "6RwLock15write_contended",
				     "9RawRwLock" } },
	[USE_SEMAPHORE] = { "semaphore", WAIT_CONDITION,
			    .libc = { "new_sem_wait", "sem_wait",
				      "sem_timedwait", "sem_clockwait" } },
	[USE_BARRIER] = { "barrier", WAIT_CONDITION,
			  .libc = { "pthread_barrier_" } },
	[USE_ONCE] = { "initialization", WAIT_LOCK,
		       .libc = { "pthread_once", "call_once" },
		       .others = { "__cxa_guard_acquire", "4Once4call" } },
	[USE_MUTEX] = { "mutex", WAIT_LOCK,
			.libc = { "pthread_mutex_", "mtx_" },
			.others = { "5Mutex14lock_contended",
				    "8RawMutex9lock_slow" } },
	[USE_LOCK] = { "lock", WAIT_LOCK,
		       .libc = { "lll_lock_wait", "lockfile" },
		       .others = { "runtime.lock2", "13ObjectMonitor6EnterI",
				   "13ObjectMonitor5enter", "take_gil" } },
	[USE_WAKE_UP] = { "futex", WAIT_CONDITION,
			  .others = { "6thread4park", "6Thread4park",
				      "6thread12park_timeout",
				      "6Thread12park_timeout",
				      "_M_futex_wait_until" } },
	[USE_SLEEP] = { "timer", WAIT_TIMER, .others = { "JVM_Sleep" } },
	[USE_PARKING] = { "work", WAIT_PARKED,
			  .others = { "runtime.notesleep",
				      "runtime.notetsleep" } },
};

// What the functions on a stack say.
struct futex_callers {
	enum futex_use in_libc, in_other;
	// The system call is known not to be one of the C library's own.
	bool is_foreign;
};

static enum futex_use use_in_libc(const char *symbol)
{
	const struct span name = span_of(symbol + strspn(symbol, "_GI"));

	for (enum futex_use use = 0; use < USE_COUNT; use++)
		for (size_t i = 0; i < MOST_NAMES && uses[use].libc[i]; i++)
			if (span_starts(name, uses[use].libc[i]))
				return use;
	return USE_UNKNOWN;
}

static enum futex_use use_in_other(const char *symbol)
{
	for (enum futex_use use = 0; use < USE_COUNT; use++)
		for (size_t i = 0; i < MOST_NAMES && uses[use].others[i]; i++)
			if (strstr(symbol, uses[use].others[i]))
				return use;
	return USE_UNKNOWN;
}

// The innermost function tells, except that the mutex's function that calls
// lll_lock_wait tells more than that does.
static struct futex_callers read_callers(const struct tracker *tracker,
					 uint32_t stack)
{
	const struct profile *prof = tracker->run.prof;
	const uint32_t module = stack_location(prof, stack)->module;
	const char *leaf = stack_symbol(tracker, stack);
	const bool is_raw = leaf && !strcmp(leaf, "syscall");
	const bool is_in_libc = stack_is_in_libc(tracker, stack);
	struct futex_callers callers = { 0 };
	bool may_be_libc = !is_raw, is_next_to_wait = true;

	for (int depth = 0; stack && depth < TELLING_FRAMES;
	     depth++, stack = prof->stacks.at[stack].caller) {
		const char *symbol = stack_symbol(tracker, stack) ?: "";

		may_be_libc &= stack_location(prof, stack)->module == module;

		const enum futex_use use =
			may_be_libc ? use_in_libc(symbol) : USE_UNKNOWN;
		const enum futex_use other = use_in_other(symbol);

		if (!callers.in_libc ||
		    (callers.in_libc == USE_LOCK && use == USE_MUTEX))
			callers.in_libc = use;
		// Further out, it is running the initializer that waits.
		if (!callers.in_other && (other != USE_ONCE || is_next_to_wait))
			callers.in_other = other;
		is_next_to_wait = !depth || use;
	}
	callers.is_foreign =
		is_raw || (leaf && !is_in_libc && !callers.in_libc);
	return callers;
}

static bool is_in_glibc(const struct tracker *tracker, uint32_t stack)
{
	const struct profile *prof = tracker->run.prof;
	const char *path = profile_text(
		prof,
		prof->modules.at[stack_location(prof, stack)->module].path);

	return strstr(path, "/libc.so.6") || strstr(path, "/libc-2.") ||
	       strstr(path, "/libpthread");
}

// Without symbols for its inner functions, glibc is known by how it calls.
static enum futex_use use_in_glibc(const struct futex_call *call,
				   enum futex_use named)
{
	if (futex_command(call) != FUTEX_WAIT ||
	    call->value != GLIBC_LOCK_CONTENDED)
		return named;
	// A wait for a condition ends by taking its mutex again.
	return named == USE_CONDITION ? USE_MUTEX : named ?: USE_LOCK;
}

struct futex_object {
	enum futex_use use;
	struct lock_layout lock;
	// As the program knows it.
	pid_t joined;
};

static struct futex_object object_in_libc(struct task_id id,
					  const struct futex_call *call,
					  enum futex_use use)
{
	struct futex_object object = { .use = use };

	if (!use || use == USE_JOIN)
		object.joined = layout_joined_thread(id, call);
	if (object.joined) {
		object.use = USE_JOIN;
		return object;
	}
	// Only the memory tells a robust mutex from the condition that it
	// guards.
	if (!use || use == USE_MUTEX || use == USE_LOCK ||
	    (use == USE_CONDITION &&
	     (futex_inherits_priority(call) || call->value & FUTEX_WAITERS)))
		object.lock = layout_of_mutex(id, call, use == USE_MUTEX);
	if (object.lock.run_addr)
		object.use = USE_MUTEX;
	else if (use == USE_RWLOCK)
		object.lock = layout_of_rwlock(call);
	// It waits on either word of a pair.
	else if (use == USE_CONDITION)
		object.lock.run_addr =
			call->run_addr - call->run_addr % sizeof(uint64_t);
	return object;
}

static struct futex_object object_of(const struct tracker *tracker,
				     const struct live_thread *thread,
				     uint32_t stack)
{
	const struct futex_call *call = &thread->target.futex;
	const struct futex_callers callers = read_callers(tracker, stack);

	if (callers.is_foreign && !futex_inherits_priority(call))
		return (struct futex_object){ .use = callers.in_other };

	struct futex_object object =
		object_in_libc(thread->id, call,
			       is_in_glibc(tracker, stack)
				       ? use_in_glibc(call, callers.in_libc)
				       : callers.in_libc);

	// Java, Python and musl's C++ make locks and sleeps out of conditions.
	if (object.use == USE_CONDITION &&
	    (callers.in_other == USE_LOCK || callers.in_other == USE_ONCE ||
	     callers.in_other == USE_SLEEP))
		object.use = callers.in_other;
	return object;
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
	const struct futex_object object = object_of(tracker, thread, stack);
	// A runtime's compilers and collectors wait so between two jobs.
	const bool is_helper = tracker->code.jit &&
			       thread->id.tid != thread->id.pid &&
			       uses[object.use].kind == WAIT_CONDITION &&
			       jit_is_runtimes_own(tracker->code.jit, stack);
	const enum futex_use use = is_helper ? USE_PARKING : object.use;
	const uint64_t run_addr =
		object.lock.run_addr ?: target->futex.run_addr;

	target->kind = uses[use].kind;
	if (use == USE_JOIN || use >= USE_PARKING)
		target->name = profile_string(prof, uses[use].noun);
	if (use >= USE_PARKING)
		return;
	if (use == USE_JOIN) {
		target->source = HOLDER_GIVEN;
		target->holder = holder_by_inner_id(tracker, thread,
						    object.joined, false);
		return;
	}
	if (object.lock.owner_addr) {
		target->source = HOLDER_IN_MEMORY;
		target->owner_addr = object.lock.owner_addr;
	}
	target->name =
		name_variable(tracker, &thread->process->space, run_addr);
	if (target->name)
		return;

	AUTO_FREE char *name =
		xasprintf("%s" FUTEX_AT "%" PRIx64, uses[use].noun, run_addr);

	target->name = profile_string(prof, name);
}
