// The threads and processes that are being recorded, kept up from a sampler's
// events and from /proc.
#pragma once

#include "record/calls/counter.h"
#include "record/perf_sampler.h"
#include "record/timer/sampler.h"
#include "record/waits/target.h"

enum {
	// A thread that runs for so many periods without a sample is looked
	// into.
	DIAGNOSIS_PERIODS = 2,
	RECENT_SAMPLES = 8,
};

struct live_process {
	pid_t parent;
	// Its threads that are in the list, those of them that have not ended,
	// and its child processes that have not.
	unsigned listed, threads, children;
	// "NAME:PID" after its first thread, and its command line.
	str_id name, command;
	// What that one was called when this one began.
	str_id parent_name;
	// Its child that exited last, and its parent's when it began.
	str_id last_exited, started_after;
	// Up to this time the command line is read at each poll, since a
	// server's child soon rewrites its own.
	uint64_t command_fixed_ns;
	// Of the words that `command` was made from.
	uint64_t words_hash;

	struct address_space space;
	// When `space` was last read from /proc; zero if it is due.
	uint64_t maps_read_ns;
	// Without perf records, a change in either is the sign of an exec.
	uint64_t start_stack, image;
	// The round of polls in which its threads were last listed.
	uint64_t listed_round;
	// Its proc_cpu_ns, and whether it has been seen to run since.
	uint64_t cpu_ns;
	bool has_run;
};

struct live_thread {
	struct task_id id;
	// Its id in its own PID namespace; zero until that is needed.
	pid_t inner_tid;
	// The thread that started it, if a record told.
	pid_t creator;
	// From perf_keep_own_clock; zero until that was needed.
	int clock_fd;
	struct live_process *process;
	struct thread_account account;
	// What the account's present wait is for, if a poll has seen it.
	struct wait_target target;
	uint64_t polled_ns;
	// As in struct unwound_stack, for its last sample.
	uint64_t read_later;
	// The stack pointers of its last samples, the latest first.
	uint64_t recent_sps[RECENT_SAMPLES];
	// Its running time at which to ask next why it gets no samples.
	uint64_t diagnosis_due_ns;
	// It began during the run, and has had no sample yet.
	bool is_newborn;
	// Only its samples tell of it: it was gone when they were read.
	bool has_departed;
	// Whether its counters are worth reading: it has woken since.
	bool woken;
	// Records were lost, so none is believed until /proc has been read.
	bool out_of_date;
	// It stays in the list until the end of the round.
	bool ended;
};

// What has that id now. Either may be null.
struct task_entry {
	intptr_t id;

	// Not part of the key.
	struct live_thread *thread;
	struct live_process *process;
};

// Set `run` and `code`; the rest start as zeros.
struct tracker {
	struct run_account run;
	struct live_code code;
	// As in struct live_options.
	bool keeps_arguments;
	// At most one of them is set.
	struct perf_sampler *perf;
	struct timer_sampler *timer;
	// What is preloaded: `timer`, or else one that only counts calls.
	struct timer_sampler *library;
	// Null unless calls are counted.
	struct call_counter *calls;

	VEC(struct live_thread *) threads;
	TABLE(struct task_entry) by_id;
	// The rounds of polls so far, and when the last began.
	uint64_t round, round_ns, threads_seen;
	// The thread that was preempted last.
	pid_t preempted;
	// How many of the processes that ended lately had hardly run, and when
	// the last was seen.
	uint64_t brief_processes, brief_ended_ns;
	// The time up to which the sampler's events have been applied.
	uint64_t current_ns;
	// When the last thread to end did so.
	uint64_t last_end_ns;
	// The kernel's sums of CPU time, for record/unseen.c.
	struct {
		// What was used before the run.
		uint64_t before_ns;
		// The last reading, its time, and that of the one before.
		uint64_t used_ns, read_ns, earlier_ns;
		// The reading for the threads that exit in one round of polls.
		uint64_t at_exits_ns, exits_round;
	} cpu;
	struct buffer stack_copy, text;
	struct wait_cache waits;
};

void tracker_clear(struct tracker *tracker);

// Each is null if nothing that is recorded has that id.
struct live_thread *tracker_thread(const struct tracker *tracker, pid_t tid);
struct live_process *tracker_process(const struct tracker *tracker, pid_t pid);

// Adds a thread that has just been created.
void tracker_fork(struct tracker *tracker, const struct live_thread *parent,
		  struct task_id id, uint64_t time_ns);
// Takes on one thread from /proc; null if it is gone.
struct live_thread *tracker_adopt_thread(struct tracker *tracker,
					 struct task_id id);
// The same for a thread that is gone, by a timer's sample of it; null unless it
// is new, and its process is known.
struct live_thread *tracker_adopt_departed(struct tracker *tracker,
					   const struct live_event *sample);
// Takes on a process's threads, as /proc lists them, and its descendants.
void tracker_adopt(struct tracker *tracker, pid_t pid);
// Takes on the children and siblings of a thread that are not yet known.
void tracker_adopt_kin(struct tracker *tracker,
		       const struct live_thread *thread,
		       const struct task_status *status);

void tracker_rename(struct tracker *tracker, struct live_thread *thread,
		    struct span name);
// Notes which sibling a new process has followed. All earlier exits must be
// known by now.
void tracker_follow_sibling(struct tracker *tracker,
			    struct live_thread *thread);
// The thread has begun to run another program, of that name.
void tracker_exec(struct tracker *tracker, struct live_thread *thread,
		  struct span name, uint64_t time_ns);
// Reads the process's command line again, if it may still change.
void tracker_follow_command(struct tracker *tracker, struct live_thread *thread,
			    uint64_t time_ns);
// Unwinds a thread's stack, and reads its mappings again if they may be stale.
struct unwound_stack tracker_unwind(struct tracker *tracker,
				    struct live_thread *thread,
				    struct unwind_request request,
				    uint64_t time_ns);

// The thread has ended between the two times.
void tracker_end_thread(struct tracker *tracker, struct live_thread *thread,
			uint64_t alive_ns, uint64_t gone_ns);
// Ends the recording of all threads, which may well live on.
void tracker_close(struct tracker *tracker, uint64_t time_ns);
// Drops the threads that have ended.
void tracker_sweep(struct tracker *tracker);

// Applies the sampler's events up to that time. Threads may be added and ended.
void tracker_catch_up(struct tracker *tracker, uint64_t until_ns);
void tracker_apply(struct tracker *tracker, const struct live_event *event);

static inline struct facts *tracker_facts(const struct tracker *tracker)
{
	return profile_facts(tracker->run.prof, tracker->run.run);
}
