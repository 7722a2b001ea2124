// Turns what is seen of one thread into rows that add up to its lifetime.
//
// How long the thread was in each state is measured: by switch records, or else
// by the scheduler's totals. Only where it was is sampled. A long wait whose
// stack was caught gets its own length. Running time, time spent preempted and
// short waits are each pooled, and a pool goes to the stacks sampled from it.
#pragma once

#include "model/profile.h"
#include "record/proc.h"

// Where a thread was. All zeros is "not known".
struct place {
	uint32_t stack;
	str_id syscall;
	enum unwind unwind;
};

// What the ledgers of a run share.
struct books {
	struct profile *prof;
	uint32_t event, run;
	// The CPU time between samples, and the mean time between looks.
	uint64_t period_ns, tick_ns;
	bool sees_kernel;
	// The time that new rows get.
	uint64_t slice_start_ns;
	// The sum of the running rows.
	uint64_t running_ns;
	uint64_t rounding_ns;
};

struct claim {
	struct place place;
	// Nanoseconds for a long wait; for a short one, the looks that saw it.
	uint64_t amount;
};

struct ledger {
	struct books *books;
	// The thread and the labels that new rows get.
	str_id thread;
	uint32_t labels;
	// Whether switch records are coming.
	bool exact;
	// A thread that is woken counts as blocked until it runs.
	enum state state;
	// Time up to here is in a row, a pool or a claim.
	uint64_t since_ns;
	struct {
		uint64_t start_ns, looks;
		bool caught;
		struct place place;
	} wait;

	uint64_t pool_ns[STATE_COUNT];
	VEC(struct claim) long_waits, short_waits;
	struct place last_running, last_short_wait;
	// The last sample or short wait, if it suggests work in the kernel.
	struct place near_kernel;
	// CPU time that samples stood for, but that was not yet in the pool.
	uint64_t credit_ns;

	bool has_counters;
	struct schedstat counters;
	uint64_t counted_ns;
	// The scheduler's run and delay times, less what is accounted for.
	// Delay that no preemption explains came after a wake-up.
	int64_t run_owed_ns, delay_owed_ns;
	uint64_t charged_ns[STATE_COUNT], rounding_ns;
};

// A new thread's counters start from zero; another's from their next reading.
void ledger_init(struct ledger *ledger, struct books *books, uint64_t time_ns,
		 bool is_new);
void ledger_clear(struct ledger *ledger);

// A switch record. The ledger is exact from here on.
void ledger_switch(struct ledger *ledger, uint64_t time_ns, enum state state);
// Another record that only a running thread can cause.
void ledger_sighting(struct ledger *ledger, uint64_t time_ns);
// Switch records have been lost, or will come no more.
void ledger_lose_switches(struct ledger *ledger, uint64_t time_ns);
// Whether the thread has run since the counters were last given.
bool ledger_moved(const struct ledger *ledger,
		  const struct schedstat *counters);
// A reading of the scheduler's totals, and whether the thread was then blocked.
void ledger_count(struct ledger *ledger, uint64_t time_ns,
		  const struct schedstat *counters, bool blocked);

// A sample of the running thread.
void ledger_sample(struct ledger *ledger, uint64_t time_ns, struct place place,
		   bool in_kernel);
// Where the present wait is.
void ledger_catch(struct ledger *ledger, struct place place);
// Called after each round of looks.
void ledger_tick(struct ledger *ledger);

// Makes rows of what can be placed by now.
void ledger_settle(struct ledger *ledger, uint64_t time_ns);
// Makes rows of all that is left.
void ledger_close(struct ledger *ledger, uint64_t time_ns);
