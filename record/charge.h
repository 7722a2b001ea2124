// The ledger's other half: it gives pooled time to stacks, and makes the rows.
#pragma once

#include "record/ledger.h"

enum {
	// A pool this large no longer waits for a sample.
	OVERDUE_TICKS = 20,
};

// As much of a debt as there is room for.
static inline uint64_t payable(int64_t owed_ns, uint64_t room_ns)
{
	return owed_ns > 0 ? MIN((uint64_t)owed_ns, room_ns) : 0;
}

// Measured time counts as the samples that would have fallen in it.
void charge(struct ledger *ledger, enum state state, struct place place,
	    uint64_t ns);
// Empties the pools of running and preempted time.
void charge_sample(struct ledger *ledger, struct place place, bool in_kernel);
// The waits that have ended. Unless `closing`, a pool that no stack has a claim
// on stays until it is overdue.
void charge_waits(struct ledger *ledger, bool closing);
// The same for running and preempted time.
void charge_unsampled(struct ledger *ledger, bool closing);
