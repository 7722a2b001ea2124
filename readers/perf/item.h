// A record with a place in time, as it waits to be put in order.
#pragma once

#include "base/table.h"
#include "model/perf_records.h"

struct item {
	uint64_t time_ns;
	// Of all of it; a multiple of 8.
	uint32_t size;
	uint16_t type, misc;
	// The thread that was running; -1 if the record does not say.
	int32_t pid, tid;
};

// A side-band record, which is any but a sample: its body, less the
// trailer.
struct sideband {
	struct item item;
	size_t len;
	char body[];
};

// Of a sample's callers, only what the command needs is kept.
struct sample {
	struct item item;
	uint64_t ip, period;
	uint32_t attr;
	uint16_t chain_len, stack_bytes;
	uint16_t register_count, abi;
	// It has a `struct counter_times` in its last bytes.
	bool has_times;
	// These three are set by sample_find_callers, so that a known chain
	// need not be read again. Whether the chain ends in a cookie, how many
	// of its words come before the callers, and a hash of the rest.
	bool is_deferred;
	uint8_t first_caller;
	uint64_t callers;
	// The callchain in this machine's byte order, then the registers and
	// the copy of the stack as they were recorded.
	uint64_t words[];
};

static inline enum cpu_mode item_mode(const struct item *item)
{
	return (enum cpu_mode)(item->misc & MODE_MASK);
}

static inline struct span sample_registers(const struct sample *sample)
{
	return (struct span){ (const char *)(sample->words + sample->chain_len),
			      sample->register_count * sizeof(uint64_t) };
}

static inline struct span sample_stack(const struct sample *sample)
{
	return (struct span){ (const char *)(sample->words + sample->chain_len +
					     sample->register_count),
			      sample->stack_bytes };
}
