// Turns what is seen of one thread into rows that add up to its lifetime.
//
// How long the thread was in each state is measured: by switch records, or else
// by the scheduler's counters. Only where it was is sampled. A long wait that a
// poll saw gets its own length. Running time, time spent preempted and short
// waits are each added up, and then assigned to the stacks sampled from them.
#pragma once

#include "model/obstacles.h"
#include "model/timeline.h"
#include "model/waits.h"
#include "record/links.h"
#include "record/proc.h"

#define FIRST_SLICE_NS (100 * NS_PER_MS)

enum {
	// A thread that has long been blocked is polled after this part of that
	// time again.
	IDLE_BACKOFF = 16,
	WAIT_POOLS = 5,
};

// Where a thread was, and what it waited for. All zeros is "not known".
struct observation {
	uint32_t stack;
	enum unwind unwind;
	str_id syscall, waits_on;
	enum wait_kind kind;
	// The thread that kept it waiting, and where that one was meanwhile.
	str_id holder;
	uint32_t holder_stack;
	// The holder is whichever child exits next.
	bool awaits_child;
	// Set if a part of such a wait was written before that exit.
	str_id number;
};

// How running code is sampled.
enum sampling {
	SAMPLING_NONE,
	SAMPLING_PERF,
	// Samples that fall in the kernel are dropped.
	SAMPLING_PERF_USER_ONLY,
	// A sample that falls in a system call comes when the call returns.
	SAMPLING_TIMER,
};

// What the accounts of a run's threads share.
struct run_account {
	struct profile *prof;
	uint32_t event, run;
	// By CLOCK_MONOTONIC, as all times here are.
	uint64_t start_ns;
	// The CPU time between samples, and the mean time between polls.
	uint64_t period_ns, poll_ns;
	enum sampling sampling;
	// Rows keep to the profile's time step, however long the run.
	bool keeps_step;
	// The sum of the running rows, and what it was when a thread last began
	// to exist or to wait.
	uint64_t running_ns, running_at_change_ns;
	// The running time that has been measured, in rows or not yet.
	uint64_t measured_ns;
	uint64_t rounding_ns;
	// By a lock's name: where a thread was last sampled while it held it.
	u32_vec critical_stacks;
	struct wait_links links;
};

// A wait that is over, or a part of one whose holder has since changed.
struct past_wait {
	struct observation seen;
	uint64_t start_ns, end_ns;
	// The length of the one wait, with its earlier parts.
	uint64_t whole_ns;
	// For a short wait, how many polls saw it.
	uint64_t polls;
	bool ends_in_wake_up;
	// It stands for short waits that no poll saw, too.
	bool includes_unseen;
};

typedef VEC(struct past_wait) past_wait_vec;

// Short waits of about one length. A poll cannot see the end of a wait, in
// which the thread is being woken, so it misses more of the shortest.
struct wait_pool {
	// The time of them all, and those that a poll saw.
	uint64_t ns;
	past_wait_vec seen;
	// The last one that has been given time.
	struct observation last;
	// Since the thread began: the time that has been given out, the part of
	// it that got no stack, and the time that the polls in these waits
	// stand for.
	uint64_t given_ns, unplaced_ns, polled_ns;
	bool has_several_stacks;
};

struct thread_account {
	struct run_account *run;
	// The thread and the labels that new rows get.
	str_id thread;
	uint32_t labels;
	// Whether switch records are coming.
	bool exact;
	// Time before its `since_ns` is in a row, a past wait, a pool or
	// `unassigned_ns`.
	struct timeline line;
	uint64_t born_ns, woken_ns;
	// The present wait.
	struct {
		uint64_t start_ns, polls, polled_ns;
		bool is_seen;
		struct observation seen;
	} wait;

	// For the states running and runnable.
	uint64_t unassigned_ns[STATE_COUNT];
	// It is waiting for the CPU that went to a thread that it woke; and the
	// time of such waits that is in no row.
	bool has_yielded;
	uint64_t yielded_ns;
	// The longest stretch of those since the last row, and its end.
	uint64_t longest_turn_ns, longest_turn_end_ns;
	past_wait_vec long_waits;
	// From the longest waits down. Without switch records, their lengths
	// are not known, and all are in the first.
	struct wait_pool pools[WAIT_POOLS];
	// A bit for each pool that has got a wait since account_begin_reading.
	unsigned ended_in;
	struct observation last_sample;
	uint64_t last_sample_ns;
	// CPU time that samples stood for before it had been measured.
	uint64_t credit_ns;
	// Why its running time gets no samples, or only its user code does.
	enum obstacle unsampled;

	bool has_counters;
	struct schedstat counters;
	uint64_t counted_ns;
	// The scheduler's run and delay times, less what is accounted for.
	// Delay that no preemption explains came after a wake-up.
	int64_t run_owed_ns, delay_owed_ns;
	// With no switch records: the part of that delay that preemptions
	// caused, and their share of the latest turns on a CPU.
	uint64_t preempted_ns;
	double preempted_share;
	// The last reading, and the switch in it that had no turn after it yet:
	// 0 or 1, and how likely that was a preemption.
	struct switch_counts switches;
	double open_switches, open_preemptions;
	// The waits that it has begun since the counters were last read.
	uint64_t new_waits;
	uint64_t assigned_ns[STATE_COUNT], rounding_ns;
};

// Rows are written a slice of time after another. Slices grow with the run, and
// what is shorter than one is spread over it, to keep the file small.
uint64_t slice_length_ns(uint64_t elapsed_ns);

void run_account_clear(struct run_account *run);
// Notes where a thread was sampled while it held a lock. That stack is taken as
// the holder's in those waits for the lock during which it has no sample.
void run_account_critical_stack(struct run_account *run, str_id lock,
				uint32_t stack);

// A new thread's counters start from zero; another's from their next reading.
void account_init(struct thread_account *account, struct run_account *run,
		  uint64_t time_ns, bool is_new);
void account_clear(struct thread_account *account);
// Waits that are over keep the old ones.
void account_relabel(struct thread_account *account, str_id thread,
		     uint32_t labels);

// A switch record. The account is exact from here on.
void account_switch(struct thread_account *account, uint64_t time_ns,
		    enum state state);
// Another record that only a running thread can cause.
void account_seen_running(struct thread_account *account, uint64_t time_ns);
// Switch records have been lost, or will come no more.
void account_lose_switches(struct thread_account *account, uint64_t time_ns);
// Whether the thread has run since the counters were last given.
bool account_has_run(const struct thread_account *account,
		     const struct schedstat *counters);
// With no switch records, this comes before a reading that has new turns, to
// tell whether its delay followed wake-ups or preemptions.
void account_switch_counts(struct thread_account *account,
			   struct switch_counts counts, uint64_t turns,
			   bool blocked);
// A reading of the scheduler's counters, and whether the thread was blocked.
void account_counters(struct thread_account *account, uint64_t time_ns,
		      const struct schedstat *counters, bool blocked);

// A sample of the running thread. One from a timer comes with the thread's CPU
// clock, and is `in_kernel` if it came as a system call returned.
void account_perf_sample(struct thread_account *account, uint64_t time_ns,
			 struct observation seen, bool in_kernel);
void account_timer_sample(struct thread_account *account, uint64_t time_ns,
			  uint64_t cpu_ns, struct observation seen,
			  bool in_kernel);

// Where the present wait is.
void account_wait_seen(struct thread_account *account, struct observation seen);
// With switch records: the same for a wait that ended while it was read. It is
// used if all that have ended since the first call are short, and of one
// length.
void account_begin_reading(struct thread_account *account);
void account_past_wait_seen(struct thread_account *account,
			    struct observation seen);
// Its holder from that time on. A stack of zero keeps what was known of it.
void account_holder(struct thread_account *account, uint64_t time_ns,
		    str_id holder, uint32_t stack);
// A child process has exited between the two times.
void account_child_exit(struct thread_account *account, str_id child,
			uint64_t alive_ns, uint64_t gone_ns);
// Called after each round of polls, with the time since the round before.
void account_polled(struct thread_account *account, uint64_t gap_ns);

// Makes rows of what can be assigned by now.
void account_settle(struct thread_account *account, uint64_t time_ns);
// The thread, which has no switch records, has exited at about that time. Since
// its counters were last read it may have run for up to `unseen_ns`.
void account_vanish(struct thread_account *account, uint64_t time_ns,
		    uint64_t unseen_ns);
// Makes rows of all that is left.
void account_close(struct thread_account *account, uint64_t time_ns);
