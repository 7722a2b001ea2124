// Decides, when a program starts, whether it can be sampled safely.
#include <elf.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "record/timer/preload/preload.h"

enum {
	// The signals that cancel threads.
	GLIBC_SIGNAL = 32,
	MUSL_SIGNAL = 33,
};

// glibc's way to be told of a fork, and musl's.
int glibc_at_fork(void (*)(void), void (*)(void), void (*)(void),
		  void *) __asm__("__register_atfork") OPTIONAL;
int musl_at_fork(void (*)(void), void (*)(void),
		 void (*)(void)) __asm__("pthread_atfork") OPTIONAL;
// It is there if the program is linked with liburing.
void io_uring_queue_init(void) OPTIONAL;

struct process process = { .mode = MODE_ASLEEP };

// The compiler calls these for structures.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *memset(void *to, int byte, size_t len)
{
	for (char *at = to; len--;)
		*at++ = (char)byte;
	return to;
}

void *memcpy(void *restrict to, const void *restrict from, size_t len)
{
	bare_copy(to, from, len);
	return to;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// No descriptor stays open.
void *map_shared(const char *link, char *path, size_t *bytes)
{
	const char *library = library_path();
	struct stat status = { 0 };

	bare_copy(bare_copy(path, library,
			    (size_t)(bare_base(library) - library)),
		  link, bare_length(link) + 1);
	// After a recorder was killed, another process may get its id.
	if (SYS(newfstatat, AT_FDCWD, (long)path, (long)&status) ||
	    !S_ISREG(status.st_mode) || status.st_nlink)
		return NULL;
	*bytes = MIN(*bytes, (size_t)status.st_size);

	const int fd = bare_open(path, O_RDWR);
	const long at = SYS(mmap, 0, (long)*bytes, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd);

	if (fd >= 0)
		SYS(close, fd);
	// NOLINTNEXTLINE(performance-no-int-to-ptr): as the kernel gives it
	return at < 0 ? NULL : (void *)at;
}

static bool open_channel(char *path)
{
	size_t bytes = SIZE_MAX;
	struct channel *channel = map_shared(CHANNEL_LINK, path, &bytes);

	if (!channel || bytes <= sizeof(*channel) ||
	    channel->magic != CHANNEL_MAGIC)
		return false;
	process.channel = channel;
	process.channel_bytes = bytes;
	return true;
}

static bool read_status(char *text, size_t room)
{
	const int fd = bare_open("/proc/self/status", O_RDONLY);
	const long len = fd < 0 ? 0 : SYS(read, fd, (long)text, (long)room - 1);

	if (fd >= 0)
		SYS(close, fd);
	text[MAX(len, 0)] = '\0';
	return len > 0;
}

// Zero if the text lacks the key.
static uint64_t number_after(const char *text, const char *key)
{
	const char *at = bare_find(text, key);
	uint64_t number = 0;

	for (at = at ? at + bare_length(key) : ""; *at >= '0' && *at <= '9';)
		number = 10 * number + (uint64_t)(*at++ - '0');
	return number;
}

static bool is_under_valgrind(void)
{
	for (char **entry = environment(); entry && *entry; entry++)
		if (bare_after(*entry, "LD_PRELOAD=") &&
		    bare_find(*entry, "/vgpreload_"))
			return true;
	return false;
}

// A path in /proc costs a new process several times as much as another.
static const char *own_program(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): as the kernel gives it
	const char *path = getauxval ? (char *)getauxval(AT_EXECFN) : NULL;

	return path && program_is_known_to_fit(path, &process.channel->programs)
		       ? path
		       : "/proc/self/exe";
}

// Until the filters have been counted, it makes only such system calls as the
// loader has just made.
static enum mode safest_mode(char *scratch, size_t room)
{
	// Unless the C library comes after this one, its calls go unseen.
	if (!next_function(REPLACED_syscall) || is_under_valgrind() ||
	    !open_channel(scratch) || !read_status(scratch, room))
		return MODE_ASLEEP;
	process.is_filtered = number_after(scratch, "\nSeccomp_filters:\t") >
			      process.channel->filters;
	if (process.is_filtered)
		return MODE_ASLEEP;
	SYS(madvise, (long)process.channel, (long)process.channel_bytes,
	    MADV_DONTDUMP);
	process.pid = (int)SYS(getpid, 0);
	// A debugger would see each signal. In another PID namespace, the ids
	// would be strangers' to the recorder.
	if (number_after(scratch, "\nTracerPid:\t") ||
	    number_after(scratch, "\nPid:\t") != (uint64_t)process.pid)
		return MODE_ASLEEP;

	const unsigned own_calls = program_own_calls(
		own_program(), &process.channel->programs, scratch, room);

	process.may_set_filter = own_calls & OWN_CALL_FILTER;
	if (process.may_set_filter || !process.channel->period_ns)
		return MODE_ASLEEP;
	return own_calls & OWN_CALL_IO_URING || io_uring_queue_init
		       ? MODE_USER_TIME
		       : MODE_ALL_TIME;
}

bool hook_fork(void (*in_child)(void))
{
	if (glibc_at_fork)
		return !glibc_at_fork(NULL, NULL, in_child, NULL);
	return musl_at_fork && !musl_at_fork(NULL, NULL, in_child);
}

__attribute__((constructor)) void set_up(void)
{
	static atomic_bool has_begun;
	struct thread *first =
		atomic_exchange(&has_begun, true) || process.is_filtered
			? NULL
			: thread_claim();

	if (!first)
		return;
	_Static_assert(sizeof(first->signal_stack) > PATH_MAX, "room for it");

	const enum mode mode =
		safest_mode(first->signal_stack, sizeof(first->signal_stack));

	process.signal = libc_is_musl() ? MUSL_SIGNAL : GLIBC_SIGNAL;
	if (mode == MODE_ASLEEP || !hook_fork(process_forked) ||
	    !catch_signal())
		return;
	process.loaded_ns = read_clock(CLOCK_MONOTONIC);
	process.mode = mode;
	// The kernel puts the environment above the first frame.
	thread_begin(first, (uintptr_t)environment());
}
