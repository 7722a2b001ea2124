// The library that `record --method timer` preloads. It gives each thread a
// timer on its own CPU clock, and has the kernel copy the stack at each signal.
//
// It is loaded into every descendant of the command, so it needs no library,
// not even the C library, and it sleeps wherever it cannot be sure that a
// signal is harmless. It is built by itself and is no part of the profkit
// program.
#pragma once

#include <link.h>
#include <signal.h>

#include "record/timer/bare.h"
#include "record/timer/channel.h"

// Replaces one of the C library's functions. The C name differs, so that its
// type need not be spelled as any library's headers spell it.
#define REPLACES(name) __asm__(#name) __attribute__((visibility("default")))
// Null in a program that does not have it.
#define OPTIONAL __attribute__((weak, visibility("default")))

// Even the C library may be missing, as from a Go program.
extern char **libc_environ __asm__("environ") OPTIONAL;
unsigned long getauxval(unsigned long type) OPTIONAL;

static inline char **environment(void)
{
	return &libc_environ ? libc_environ : NULL;
}

// A process only ever moves down this list.
enum mode {
	MODE_ALL_TIME,
	// No signal is raised in a system call. Any would end io_uring's waits.
	MODE_USER_TIME,
	MODE_ASLEEP,
};

enum {
	// The program's own handlers run on it too, if they ask for a signal
	// stack and set none.
	SIGNAL_STACK_BYTES = 63 * 1024,
	// So short that a timer has expired at every tick. A longer one would
	// spare the code that follows a long system call.
	INTERVAL_NS = 50000,
	NO_TIMER = -1,
	// In place of a thread's id.
	THREAD_STARTING = 0,
	THREAD_GONE = -1,
};

// These are never freed, but one whose thread has exited is used again.
struct thread {
	// A coroutine's stack may have no room for a signal.
	_Alignas(16) char signal_stack[SIGNAL_STACK_BYTES];
	struct thread *next;
	_Atomic int tid, timer;
	void *(*body)(void *);
	void *argument;
	// An address just above its stack.
	uintptr_t stack_top;
	// What the ticks that are still to be passed over stand for.
	uint64_t rest_ns;
	// Its CPU time before which no sample is taken.
	uint64_t next_cpu_ns;
};

struct process {
	// Null if the recording cannot be reached.
	struct channel *channel;
	_Atomic size_t channel_bytes;
	int pid, signal;
	uint64_t loaded_ns;
	_Atomic enum mode mode;
	// Any system call may now be fatal.
	atomic_bool is_filtered;
	// Its own code could bring that about unseen.
	bool may_set_filter;
	// It has a handler that runs on a signal stack and returns; and a
	// signal stack without room for both that and ours.
	atomic_bool has_stack_handler, has_tight_stack;
	// How many threads are between process_enter and process_leave.
	_Atomic int inside;
};

// A signal handler has no other way to its state.
extern struct process process;

// The library makes system calls only between these two. The first fails if the
// process is asleep.
static inline bool process_enter(void)
{
	process.inside++;
	if (process.mode != MODE_ASLEEP)
		return true;
	process.inside--;
	return false;
}

static inline void process_leave(void)
{
	process.inside--;
}

static inline uint64_t read_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	SYS(clock_gettime, clock, (long)&now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

// next.c: the functions that this library replaces, and the loader's list.

// clang-format off
#define REPLACED(X) \
	X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) \
	X(system) X(popen) X(prctl) X(ptrace) X(syscall) X(sigaltstack) \
	X(sigaction) X(mlockall) X(pthread_create) X(thrd_create) X(pthread_cancel)
// clang-format on

enum replaced {
#define X(name) REPLACED_##name,
	REPLACED(X)
#undef X
	REPLACED_COUNT
};

// What the program would have called without this library; null if nothing.
void *next_function(enum replaced which);
#define NEXT(name) ((__typeof__(our_##name) *)next_function(REPLACED_##name))
// The same by name, and the first of that name in any object.
void *next_named(const char *name);
void *first_named(const char *name);
// What an entry of an object's dynamic section points to; null if it has none.
const void *table_of(const struct link_map *object, int64_t tag);
// The library's own path, as LD_PRELOAD gave it.
const char *library_path(void);
bool libc_is_musl(void);

// start.c

// Runs once, when the library is loaded or another's constructor needs it.
void set_up(void);
// Maps at most so many bytes of what a link in the library's folder leads to,
// and says how many. `path` has room for PATH_MAX. Null on failure.
void *map_shared(const char *link, char *path, size_t *bytes);
bool hook_fork(void (*in_child)(void));

// It is told of the system calls in guards.c. Null unless calls are counted.
void counting_before_call(long number, long first, long second)
	__attribute__((weak, visibility("hidden")));

// timers.c

// Memory for a new thread, in which THREAD_STARTING is set; null if none.
struct thread *thread_claim(void);
// Begins to sample the calling thread, once the process has a mode.
void thread_begin(struct thread *thread, uintptr_t stack_top);
// The calling thread's; null if it has none. Not for a signal handler.
struct thread *thread_self(void);
// Gives it our signal stack, unless it has one.
void thread_use_signal_stack(struct thread *thread);
// Returns once no thread does what the mode rules out.
void process_restrict(enum mode mode);
void process_await_others(void);
void process_forked(void);

// sample.c

// Installs the handler, or installs it again.
bool catch_signal(void);
