// Sums samples before they become rows of the profile.
//
// A row takes three look-ups, of its location, its stack and itself, and in a
// large profile each is a wait for memory. Here a sample takes one, which
// is made in a batch.
#pragma once

#include "model/profile.h"

// A stack whose leaf is not yet in the profile, and how it was got. All zeros
// is an unknown stack.
struct sample_stack {
	uint64_t addr;
	// The leaf's; zero if `callers` is the whole stack.
	uint32_t module;
	uint32_t callers;
	enum unwind unwind;
};

// Adds the leaf to the profile at once.
uint32_t trace_stack(struct profile *prof, const struct sample_stack *trace);

struct sample_sum {
	uint64_t time_ns, addr;
	// Were these two neighbours, as in a trace, they would be copied as one
	// word, which stalls when half of it has just been written.
	uint32_t module, context, callers;

	uint32_t samples;
	uint64_t weight;
	double squares;
};

// Set `prof`; the rest starts as zeros.
struct sums {
	struct profile *prof;
	TABLE(struct sample_sum) entries;
	// How many samples the entries hold.
	uint32_t samples;
	// For how many more moves each sample is an entry, without a search.
	uint32_t unsummed_moves;

	// The samples still to be summed: entries with no cost, and weights.
	size_t batch_len;
	struct sample_sum batch[TABLE_BATCH];
	uint64_t weights[TABLE_BATCH];
};

void sums_clear(struct sums *sums);
void sums_take_batch(struct sums *sums);
// Moves all that was added to the profile.
void sums_flush(struct sums *sums);

static inline void sums_add(struct sums *sums, const struct sample_stack *trace,
			    uint32_t context, uint64_t time_ns, uint64_t weight)
{
	sums->batch[sums->batch_len] =
		(struct sample_sum){ .time_ns = profile_round_time(sums->prof,
								   time_ns),
				     .addr = trace->addr,
				     .module = trace->module,
				     .callers = trace->callers,
				     .context = context };
	sums->weights[sums->batch_len++] = weight;
	if (sums->batch_len == TABLE_BATCH)
		sums_take_batch(sums);
}
