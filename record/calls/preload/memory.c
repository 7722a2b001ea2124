// A process's way into the arena, and each thread's part of it.
#include <elf.h>
#include <linux/limits.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "record/calls/preload/hooks.h"

enum {
#if defined(__aarch64__)
	LARGEST_PAGE = 65536,
#else
	LARGEST_PAGE = 4096,
#endif
	FIRST_SLOTS = 64,
	// A thread's blocks double up to this class, unless one part needs
	// more.
	USUAL_CLASS = 5,
	// Under a limit on its address space, a process gives this part of it.
	LIMIT_PARTS = 16,
	// So much more can be used where the arena would be locked into memory.
	LOCKED_ROOM_BYTES = 1 << 20,
	FORK_SHIFT = 32,
};

struct counting counting;
__thread struct local local __attribute__((tls_model("initial-exec")));
_Alignas(LARGEST_PAGE) _Atomic uint64_t epoch[LARGEST_PAGE / sizeof(uint64_t)];

// What a child inherits, unlike the epoch.
static struct {
	uint64_t forks;
	int pid;
	bool has_true_ids;
} identity;

static void begin_process(void)
{
	const uint64_t forks = identity.forks + 1;
	struct stat status = { 0 };
	uint64_t none = 0;

	identity.has_true_ids =
		may_call_kernel() &&
		!SYS(newfstatat, AT_FDCWD, (long)"/proc/self/ns/pid",
		     (long)&status) &&
		status.st_ino == counting.arena->pid_namespace;
	if (may_call_kernel())
		identity.pid = (int)SYS(getpid, 0);
	if (atomic_compare_exchange_strong(epoch, &none, forks << FORK_SHIFT))
		identity.forks = forks;
}

static void after_fork(void)
{
	epoch[0] = 0;
	begin_process();
}

static size_t most_bytes(void)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };

	if (!process.is_filtered)
		SYS(prlimit64, 0, RLIMIT_AS, 0, (long)&limit);
	return MIN(limit.rlim_cur / LIMIT_PARTS, (size_t)ARENA_MOST_BYTES) &
	       ~((size_t)LARGEST_PAGE - 1);
}

bool counting_open(void)
{
	static atomic_bool has_tried;
	static char path[PATH_MAX];

	// The loader calls a function's resolver before this is even relocated.
	if (!environment() || atomic_exchange(&has_tried, true))
		return counting.arena;

	size_t bytes = most_bytes();
	struct arena *arena = map_shared(ARENA_LINK, path, &bytes);

	if (!arena || bytes < sizeof(*arena) || arena->magic != ARENA_MAGIC)
		return false;

	// NOLINTNEXTLINE(performance-no-int-to-ptr): as the kernel gives it
	const char *file = getauxval ? (char *)getauxval(AT_EXECFN) : NULL;
	const char *name = bare_base(file ?: "");

	bare_copy(counting.program, name,
		  MIN(bare_length(name), (size_t)PROGRAM_NAME_BYTES - 1));
	counting.arena_bytes = bytes;
	counting.arena = arena;
	arena->uncounted += counting.early_calls;
	if (!process.is_filtered) {
		SYS(madvise, (long)arena, (long)bytes, MADV_DONTDUMP);
		SYS(madvise, (long)epoch, sizeof(epoch), MADV_WIPEONFORK);
		identity.pid = (int)SYS(getpid, 0);
	}
	begin_process();
	ranges_read();
	return true;
}

// A hook of the program's own goes on being called. The C library's does
// nothing.
static void *own_hook(const char *name)
{
	void *hook = next_named(name);
	const struct range *range = range_at((uintptr_t)hook);

	return range && range == range_at((uintptr_t)next_named("syscall"))
		       ? NULL
		       : hook;
}

static void start_counting(void)
{
	static atomic_bool has_begun;

	if (!environment())
		return;
	set_up();

	const bool is_open = counting_open();

	if (!atomic_exchange(&has_begun, true)) {
		counting.next_exit = own_hook("__cyg_profile_func_exit");
		counting.next_enter = own_hook("__cyg_profile_func_enter");
		if (is_open)
			hook_fork(after_fork);
	}
	if (is_open && counting.arena->times_calls)
		wrap_new_objects();
}

// With glibc each object calls the first as it starts, also after dlopen. A
// program that is linked with -pg has its own, which calls the second. That
// would set a timer and write a gmon.out with no calls in it.
void our_gmon_start(void) REPLACES(__gmon_start__);
void our_monstartup(void) REPLACES(__monstartup);
void our_mcleanup(void) REPLACES(_mcleanup);

__attribute__((constructor)) void our_gmon_start(void)
{
	start_counting();
}

void our_monstartup(void)
{
	start_counting();
}

void our_mcleanup(void)
{
}

void our_own_monstartup(void) REPLACES(monstartup)
	__attribute__((alias("_mcleanup")));

int our_dlclose(void *handle) REPLACES(dlclose);
int our_dlclose(void *handle)
{
	int (*next)(void *) = next_named("dlclose");
	const int result = next ? next(handle) : -1;

	if (counting.arena && may_call_kernel())
		ranges_read();
	return result;
}

// All that is mapped would be given memory, and count against a limit.
static void shrink_arena(void)
{
	const size_t bytes = counting.arena_bytes;
	const size_t kept = (counting.arena->used_bytes + LOCKED_ROOM_BYTES) &
			    ~((size_t)LARGEST_PAGE - 1);

	if (kept >= bytes || process.is_filtered)
		return;
	counting.arena_bytes = kept;
	SYS(munmap, (long)arena_at(kept), (long)(bytes - kept));
}

void counting_before_call(long number, long first, long second)
{
	if (number == SYS_mlockall && counting.arena)
		shrink_arena();
	// The strict filter takes the processor's counter away too.
	if ((number == SYS_seccomp && (int)first == SECCOMP_SET_MODE_STRICT) ||
	    (number == SYS_prctl && (int)first == PR_SET_SECCOMP &&
	     second == SECCOMP_MODE_STRICT) ||
	    (number == SYS_prctl && (int)first == PR_SET_TSC))
		counting.has_no_clock = true;
}

uint32_t block_take(uint32_t size_class)
{
	const uint64_t bytes = (uint64_t)LEAST_BLOCK_BYTES << size_class;
	_Atomic uint64_t *list = &counting.arena->free_blocks[size_class];
	uint64_t first = *list;

	while ((uint32_t)first &&
	       (uint32_t)first + bytes <= counting.arena_bytes) {
		const struct arena_block *block = arena_at((uint32_t)first);

		if (atomic_compare_exchange_weak(list, &first,
						 ((first >> 32) + 1) << 32 |
							 block->next))
			return (uint32_t)first;
	}
	return arena_take(counting.arena, bytes, counting.arena_bytes);
}

static uint64_t room_of(uint32_t block, uint32_t size_class, size_t used_bytes)
{
	return (block + ((uint64_t)LEAST_BLOCK_BYTES << size_class)) << 32 |
	       (block + sizeof(struct arena_block) + used_bytes);
}

static void *take_with_block(struct counted_thread *thread, size_t bytes)
{
	const struct arena_block *last = arena_at(thread->shared.blocks);
	uint32_t size_class = MIN(last->size_class + 1, (uint32_t)USUAL_CLASS);

	while (size_class < BLOCK_CLASSES &&
	       (size_t)LEAST_BLOCK_BYTES << size_class < sizeof(*last) + bytes)
		size_class++;

	const uint32_t offset =
		size_class < BLOCK_CLASSES ? block_take(size_class) : 0;
	struct arena_block *block = arena_at(offset);
	uint32_t next = thread->shared.blocks;

	if (!offset)
		return NULL;
	block->size_class = size_class;
	do
		block->next = next;
	while (!atomic_compare_exchange_weak(&thread->shared.blocks, &next,
					     offset));
	thread->room = room_of(offset, size_class, bytes);
	return block + 1;
}

static void *take_for(struct counted_thread *thread, size_t bytes)
{
	uint64_t room = thread->room;

	bytes = (bytes + 7) & ~(size_t)7;
	while ((uint32_t)room + bytes <= room >> 32)
		if (atomic_compare_exchange_weak(&thread->room, &room,
						 room + bytes))
			return arena_at((uint32_t)room);
	return take_with_block(thread, bytes);
}

void *thread_take(size_t bytes)
{
	return take_for(local.thread, bytes);
}

static bool begin_thread(void)
{
	const uint32_t offset = block_take(0);
	struct arena_block *block = arena_at(offset);
	struct counted_thread *thread = (void *)(block + 1);

	if (!offset)
		return false;

	// A child of vfork counts for the thread whose variables it borrows.
	const bool knows_ids =
		may_call_kernel() && SYS(getpid, 0) == identity.pid;
	uint32_t next = counting.arena->new_threads;

	block->next = block->size_class = 0;
	thread->shared.blocks = offset;
	thread->shared.pid = identity.pid;
	thread->shared.tid = knows_ids ? (int)SYS(gettid, 0) : 0;
	thread->shared.has_true_ids = knows_ids && identity.has_true_ids;
	bare_copy(thread->shared.program, counting.program, PROGRAM_NAME_BYTES);
	thread->room = room_of(offset, 0, sizeof(*thread));

	struct arc_index *index = take_for(
		thread, sizeof(*index) + FIRST_SLOTS * sizeof(*index->slots));

	index->mask = FIRST_SLOTS - 1;
	do
		thread->shared.next = next;
	while (!atomic_compare_exchange_weak(&counting.arena->new_threads,
					     &next, arena_offset(thread)));
	local.thread = thread;
	local.index = index;
	return true;
}

bool local_refresh(void)
{
	if (!counting.arena && !counting_open())
		return false;
	if (!epoch[0])
		begin_process();

	const uint64_t now = epoch[0];

	if (local.epoch == now)
		return true;
	if (local.epoch >> FORK_SHIFT == now >> FORK_SHIFT)
		arcs_check();
	else if (!begin_thread())
		return false;
	atomic_signal_fence(memory_order_seq_cst);
	local.epoch = now;
	return true;
}
