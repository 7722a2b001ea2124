// What /proc tells of a thread. None of it stops or wakes the thread.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "record/machine.h"

// /proc rounds times down to this.
#define PROC_TICK_NS (10 * NS_PER_MS)

struct task_id {
	pid_t pid, tid;
};

// The scheduler's counters. They are exact while the thread is blocked; else
// the first lags by up to a kernel tick, and the second by the present delay.
struct schedstat {
	uint64_t run_ns, delay_ns, turns;
};

// How often a thread has left the CPU: to wait, or because it was preempted.
struct switch_counts {
	uint64_t waits, preemptions;
};

enum {
	TASK_NAME_BYTES = 64
};

struct task_status {
	char name[TASK_NAME_BYTES];
	bool blocked;
	pid_t parent;
	uint64_t threads;
	// It changes with each exec; zero where it is hidden.
	uint64_t start_stack;
	// By CLOCK_MONOTONIC. It began up to PROC_TICK_NS after this.
	uint64_t start_ns;
};

// Where a blocked thread stands.
struct task_call {
	// False in a page fault, or when stopped.
	bool in_syscall;
	uint64_t number, arguments[SYSCALL_ARGUMENTS];
	uint64_t sp, pc;
};

enum proc_result {
	PROC_DONE,
	// The thread is not blocked, or is gone.
	PROC_MISSED,
	PROC_REFUSED,
};

bool proc_schedstat(struct task_id id, struct schedstat *counters_out);
// The buffer is scratch space.
bool proc_switches(struct task_id id, struct buffer *text,
		   struct switch_counts *counts_out);
// Fails once the thread has begun to exit.
bool proc_status(struct task_id id, struct task_status *status_out);
// The CPU time of all a process's threads, and of the children that it has
// waited for. It is a sum of four rounded times. Zero if the process is gone.
uint64_t proc_cpu_ns(pid_t pid);
enum proc_result proc_call(struct task_id id, struct task_call *call_out);
// Replaces the buffer's contents with up to `most` bytes, as far as mapped.
enum proc_result proc_memory(struct task_id id, uint64_t run_addr, size_t most,
			     struct buffer *bytes_out);

// Reads exactly so many bytes of the process's memory.
bool proc_copy(struct task_id id, uint64_t run_addr, void *to, size_t len);

// Replaces the buffer's contents with one of the thread's files, such as
// "maps".
bool proc_file(struct task_id id, const char *name, struct buffer *text_out);
// The rest of the first line that starts with the key, in such a file's text.
struct span proc_field(struct span text, const char *key);
// The path that leads to one of the thread's files, for the caller to free.
char *proc_path(struct task_id id, const char *format, ...) PRINTF(2, 3);
// Replaces the buffer's contents with what a link leads to.
bool proc_link(const char *path, struct buffer *target_out);
// The thread's id in its own PID namespace, which is how it knows itself.
pid_t proc_inner_id(struct task_id id);

// Appends the names in a folder such as /proc/self/fd. False if it cannot be
// listed.
bool proc_list_numbers(const char *path, u32_vec *numbers_out);
// Each appends ids: a process's threads, or the processes that a thread forked.
void proc_threads(pid_t pid, u32_vec *tids_out);
void proc_children(struct task_id id, u32_vec *pids_out);
// The process that a thread belongs to, or 0 if there is no such thread.
pid_t proc_process_of(pid_t tid);
// A sysctl's value; 0 if the kernel lacks it, or it is negative.
uint64_t proc_sysctl(const char *path);
