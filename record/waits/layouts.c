#include "record/waits/layouts.h"

#include <errno.h>

enum {
	GLIBC_MUTEX_CONTENDED = 2,
	GLIBC_MUTEX_RECURSIVE = 1,
	GLIBC_MUTEX_TYPES = 3,
	GLIBC_MUTEX_ROBUST = 16,
	GLIBC_MUTEX_INHERITS = 32,
	// Sharing between processes, and two flags of lock elision.
	GLIBC_MUTEX_FLAGS = 128 | 256 | 512,
	// A rwlock has two futexes, in its second pair of words. Each is 2 or 3
	// while a thread waits on it.
	GLIBC_RWLOCK_FUTEXES_OFF = 8,
	GLIBC_RWLOCK_WRITER_OFF = 24,
	GLIBC_RWLOCK_AWAITED = 2,
	// Up to 2.42 a join waits on the thread's id, and then on a state that
	// lies within so many bytes after it.
	GLIBC_JOIN_REACH = 1024,
	GLIBC_ROBUST_FUTEX_OFF = -32,

	MUSL_MUTEX_TYPES = 15,
	MUSL_MUTEX_SHARED = 128,
	MUSL_JOINABLE = 2,
	// From the start of a thread's descriptor to its state, and from its
	// id.
	MUSL_STATE_OFF_X86_64 = 56,
	MUSL_STATE_OFF_AARCH64 = 40,
	MUSL_STATE_AFTER_TID = 8,
};

struct glibc_mutex {
	uint32_t futex, count, owner, users, kind, spins;
	uint64_t robust_links[2];
};

struct musl_mutex {
	uint32_t type, futex, waiters;
};

// The part of a thread's descriptor that has been the same since glibc 2.4.
struct glibc_thread {
	pid_t tid;
	uint64_t last_robust, first_robust;
	int64_t robust_futex_off;
};

static bool is_locked_glibc_mutex(const struct glibc_mutex *mutex)
{
	const uint32_t type = mutex->kind & ~(uint32_t)GLIBC_MUTEX_FLAGS;

	return mutex->owner && mutex->owner <= FUTEX_TID_MASK && mutex->users &&
	       type <= GLIBC_MUTEX_TYPES &&
	       !mutex->count == (type != GLIBC_MUTEX_RECURSIVE) &&
	       !mutex->robust_links[0] && !mutex->robust_links[1];
}

static bool is_glibc_mutex(struct task_id id, const struct futex_call *call,
			   bool is_known)
{
	const bool has_tid =
		futex_inherits_priority(call) || call->value & FUTEX_WAITERS;
	struct glibc_mutex mutex;

	if (call->run_addr % sizeof(uint64_t) ||
	    (!has_tid && call->value != GLIBC_MUTEX_CONTENDED))
		return false;
	if (!has_tid && is_known)
		return true;
	if (!proc_copy(id, call->run_addr, &mutex, sizeof(mutex)))
		return false;
	if (!has_tid)
		return is_locked_glibc_mutex(&mutex);
	return mutex.kind & (GLIBC_MUTEX_ROBUST | GLIBC_MUTEX_INHERITS) &&
	       (is_known ||
		(mutex.owner && mutex.owner == (mutex.futex & FUTEX_TID_MASK)));
}

// A plain mutex holds EBUSY, and any other type its owner's id.
static struct lock_layout
musl_mutex(struct task_id id, const struct futex_call *call, bool is_known)
{
	const uint64_t run_addr =
		call->run_addr - offsetof(struct musl_mutex, futex);
	const uint32_t held = call->value & FUTEX_TID_MASK;
	struct musl_mutex mutex;

	if (run_addr % sizeof(uint64_t) || !(call->value & FUTEX_WAITERS) ||
	    !proc_copy(id, run_addr, &mutex, sizeof(mutex)) ||
	    mutex.type & ~(uint32_t)(MUSL_MUTEX_TYPES | MUSL_MUTEX_SHARED))
		return (struct lock_layout){ 0 };

	const bool has_owner = mutex.type & MUSL_MUTEX_TYPES;

	if (!is_known && (!mutex.waiters || has_owner || held != EBUSY))
		return (struct lock_layout){ 0 };
	return (struct lock_layout){ run_addr, has_owner ? call->run_addr : 0 };
}

struct lock_layout layout_of_mutex(struct task_id id,
				   const struct futex_call *call, bool is_known)
{
	if (is_glibc_mutex(id, call, is_known))
		return (struct lock_layout){
			call->run_addr,
			call->run_addr + offsetof(struct glibc_mutex, owner)
		};
	// The kernel itself takes this word for the owner's id.
	if (futex_inherits_priority(call))
		return (struct lock_layout){ call->run_addr, call->run_addr };
	return musl_mutex(id, call, is_known);
}

// musl's begins with its futex, and keeps no owner.
struct lock_layout layout_of_rwlock(const struct futex_call *call)
{
	const uint64_t run_addr = call->run_addr -
				  call->run_addr % sizeof(uint64_t) -
				  GLIBC_RWLOCK_FUTEXES_OFF;

	if ((call->value & ~1U) != GLIBC_RWLOCK_AWAITED)
		return (struct lock_layout){ call->run_addr, 0 };
	return (struct lock_layout){ run_addr,
				     run_addr + GLIBC_RWLOCK_WRITER_OFF };
}

// The kernel wakes this futex, and never as a private one.
static pid_t glibc_joined_thread(struct task_id id,
				 const struct futex_call *call)
{
	const uint64_t last =
		call->run_addr - call->run_addr % sizeof(uint64_t);
	char bytes[GLIBC_JOIN_REACH + sizeof(struct glibc_thread)];
	struct glibc_thread thread;

	if (call->operation & FUTEX_PRIVATE_FLAG ||
	    !proc_copy(id, last - GLIBC_JOIN_REACH, bytes, sizeof(bytes)))
		return 0;
	for (size_t back = 0; back <= GLIBC_JOIN_REACH;
	     back += sizeof(uint64_t)) {
		memcpy(&thread, bytes + GLIBC_JOIN_REACH - back,
		       sizeof(thread));
		if (thread.robust_futex_off == GLIBC_ROBUST_FUTEX_OFF &&
		    thread.first_robust && thread.last_robust)
			return back ? thread.tid : (pid_t)call->value;
	}
	return 0;
}

// A descriptor begins with its own address.
static pid_t musl_joined_thread(struct task_id id,
				const struct futex_call *call)
{
	const uint64_t start =
		call->run_addr - (host.machine == MACHINE_AARCH64
					  ? MUSL_STATE_OFF_AARCH64
					  : MUSL_STATE_OFF_X86_64);
	uint64_t self = 0;
	pid_t tid = 0;

	if (call->value == MUSL_JOINABLE &&
	    proc_copy(id, start, &self, sizeof(self)) && self == start)
		proc_copy(id, call->run_addr - MUSL_STATE_AFTER_TID, &tid,
			  sizeof(tid));
	return tid;
}

pid_t layout_joined_thread(struct task_id id, const struct futex_call *call)
{
	return glibc_joined_thread(id, call) ?: musl_joined_thread(id, call);
}
