// The processes and threads of a recording, as they are at one moment.
#pragma once

#include "base/buffer.h"
#include "model/address_space.h"
#include "model/timeline.h"
#include "readers/perf/sums.h"
#include "readers/ticks.h"

// An address space, shared after a fork until one side changes it.
struct space {
	struct address_space maps;
	size_t users;
	// Unique to these contents, so that what was looked up can be cached.
	uint64_t version;
	// The mapping last found in them; empty if there is none.
	struct mapping recent;
};

struct perf_process {
	int32_t pid;

	// The path of the jitdump that it has announced, if any.
	str_id jitdump;
	// Never null.
	struct space *space;
	// It has begun a program, and has not been seen outside the loader.
	bool is_starting;
	// Its samples in the kernel since the last sign of anything else, and
	// the time of the first of them.
	uint64_t kernel_samples, kernel_since_ns;
};

// A wait that has ended, and whose stack is still to come.
struct deferred_wait {
	uint64_t cookie, start_ns, length_ns;
	enum state state;
};

// A thread's part in elapsed time.
struct thread_elapsed {
	// Its state is STATE_NONE again after the thread has ended.
	struct timeline line;
	bool has_ended;
	// Its time on a CPU that the timeline has passed, and how much of that
	// has a row.
	uint64_t cpu_ns, charged_ns;
	// Where it was last seen leaving the CPU, if that is known, or else the
	// cookie of the deferred callchain that will tell.
	struct sample_stack wait;
	uint64_t wait_cookie;
};

struct perf_thread {
	int32_t tid;

	uint32_t process;
	str_id name;
	// "NAME:TID", and its process as a set of labels; zero until needed.
	str_id full_name;
	uint32_t labels;
	bool was_counted;
	// It began during the recording, and its clock has not ticked yet.
	bool is_new;
	// The context of its last sample, and what that was made from.
	uint32_t context, context_attr;
	enum unwind context_unwind;
	struct last_tick last_tick;
	// One more than the index of the counter that was throttled under it,
	// or 0.
	uint32_t throttle;
	struct thread_elapsed time;
	// Samples and waits that await the user's part of their callchain.
	struct buffer deferred;
	VEC(struct deferred_wait) deferred_waits;
};

// Set `prof`; the rest starts as zeros.
struct tasks {
	struct profile *prof;
	TABLE(struct perf_process) processes;
	TABLE(struct perf_thread) threads;
	uint64_t last_version;
	// Past LIMIT_INHERITED_MAPS no more are copied, and the file is
	// refused.
	uint64_t copied_maps;
	// The threads found lately, by the low bits of their ids.
	uint32_t recent[256];
};

void tasks_clear(struct tasks *tasks);

// These add what is new. A pointer is good until another is added.
struct perf_process *tasks_process(struct tasks *tasks, int32_t pid);
struct perf_thread *tasks_find_thread(struct tasks *tasks, int32_t pid,
				      int32_t tid);

static inline struct perf_process *
thread_process(const struct tasks *tasks, const struct perf_thread *thread)
{
	return &tasks->processes.at[thread->process];
}

static inline struct perf_thread *tasks_thread(struct tasks *tasks, int32_t pid,
					       int32_t tid)
{
	const uint32_t index =
		tasks->recent[(uint32_t)tid % ARRAY_LEN(tasks->recent)];

	if (index < tasks->threads.len) {
		struct perf_thread *thread = &tasks->threads.at[index];

		if (thread->tid == tid &&
		    thread_process(tasks, thread)->pid == pid)
			return thread;
	}
	return tasks_find_thread(tasks, pid, tid);
}

void thread_rename(struct perf_thread *thread, str_id name);
// Fills in the context's thread and process.
void thread_identify(struct tasks *tasks, struct perf_thread *thread,
		     struct context *context);

// Makes `pid` a new process with the maps that `parent_pid` has now.
void tasks_fork(struct tasks *tasks, int32_t pid, int32_t parent_pid);
// Drops the maps of the program that ran before.
void tasks_exec(struct tasks *tasks, struct perf_process *process);
// The process's maps, for the caller to change.
struct address_space *tasks_edit_maps(struct tasks *tasks,
				      struct perf_process *process);
