// The threads and processes under watch, kept up from perf events and /proc.
#pragma once

#include "record/code.h"
#include "record/events.h"

struct process {
	struct address_space space;
	// When `space` was last read from /proc; zero if it is due.
	uint64_t maps_read_ns;
	// The round of looks in which its threads were last listed.
	uint64_t listed_round;
	unsigned threads;
	// "NAME:PID", after its first thread.
	str_id name;
};

struct thread {
	struct task_id id;
	struct process *process;
	struct ledger ledger;
	uint64_t looked_ns;
	// It began during the run, and has had no sample yet.
	bool is_newborn;
	// Whether its counters are worth reading: it has woken since.
	bool woken;
	// Records were lost, so none is believed until /proc has been read.
	bool blind;
	// It stays in the list until the end of the round.
	bool ended;
};

// What has that id now. Either may be null.
struct task_entry {
	intptr_t id;

	// Not part of the key.
	struct thread *thread;
	struct process *process;
};

// Set `books`, `code` and `start_ns`; the rest start as zeros.
struct tracker {
	struct books books;
	struct code code;
	uint64_t start_ns;
	// Null where perf events were refused.
	struct events *events;

	VEC(struct thread *) threads;
	TABLE(struct task_entry) by_id;
	uint64_t round, threads_seen;
	// When the last thread to end did so.
	uint64_t last_end_ns;
	struct buffer stack_copy;
};

void tracker_clear(struct tracker *tracker);

// Takes on a process's threads, as /proc lists them, and its descendants.
void tracker_adopt(struct tracker *tracker, pid_t pid);
// Takes on the children and siblings of a thread that are not yet known.
void tracker_adopt_kin(struct tracker *tracker, const struct thread *thread);
void tracker_rename(struct tracker *tracker, struct thread *thread,
		    struct span name);
void tracker_end_thread(struct tracker *tracker, struct thread *thread,
			uint64_t time_ns);
// Applies the perf records up to that time. Threads may be added and ended.
void tracker_catch_up(struct tracker *tracker, uint64_t until_ns);
// Drops the threads that have ended.
void tracker_sweep(struct tracker *tracker);
bool tracker_has_process(struct tracker *tracker, pid_t pid);

static inline struct facts *tracker_facts(const struct tracker *tracker)
{
	return profile_facts(tracker->books.prof, tracker->books.run);
}
