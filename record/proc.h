// What /proc tells of a thread. None of it stops or wakes the thread.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "record/machine.h"

struct task_id {
	pid_t pid, tid;
};

// The scheduler's totals. They are exact while the thread is blocked; else the
// first lags by up to a kernel tick, and the second by the present delay.
struct schedstat {
	uint64_t run_ns, delay_ns, turns;
};

enum {
	TASK_NAME_BYTES = 64
};

struct task_status {
	char name[TASK_NAME_BYTES];
	bool blocked;
};

// Where a blocked thread stands.
struct task_call {
	// False in a page fault, or when stopped.
	bool in_syscall;
	uint64_t number, arguments[SYSCALL_ARGUMENTS];
	uint64_t sp, pc;
};

enum peek {
	PEEK_DONE,
	// The thread is not blocked, or is gone.
	PEEK_MISSED,
	PEEK_REFUSED,
};

// Executable memory, from a line of `maps` or from a perf record.
struct code_map {
	uint64_t start, end, file_off, inode;
	struct span path;
};

bool proc_schedstat(struct task_id id, struct schedstat *counters_out);
// Fails once the thread has begun to exit.
bool proc_status(struct task_id id, struct task_status *status_out);
enum peek proc_call(struct task_id id, struct task_call *call_out);
// Replaces the buffer's contents with up to `most` bytes, as far as mapped.
enum peek proc_memory(struct task_id id, uint64_t run_addr, size_t most,
		      struct buffer *bytes_out);

// Each appends ids: a process's threads, or the processes that a thread forked.
void proc_threads(pid_t pid, u32_vec *tids_out);
void proc_children(struct task_id id, u32_vec *pids_out);
// The process that a thread belongs to, or 0 if there is no such thread.
pid_t proc_process_of(pid_t tid);

// Replaces the buffer's contents with the text of `maps`.
bool proc_maps(struct task_id id, struct buffer *text_out);
// Takes lines off that text up to the next executable one; false at the end.
bool proc_next_code_map(struct span *text, struct code_map *map_out);
