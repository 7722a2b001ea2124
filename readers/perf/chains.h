// Turns callchains into stacks of the profile, and remembers the answers.
#pragma once

#include "readers/perf/maps.h"

struct chains;

// Part of a callchain, leaf first.
struct chain {
	const uint64_t *words;
	size_t len;
	// The mode of the addresses before the first marker.
	enum cpu_mode mode;
	// The addresses lie inside their instructions, not after them.
	bool is_exact;
	// The process whose addresses they are.
	int32_t pid;
};

static inline struct chain chain_after(struct chain chain, size_t count)
{
	chain.words += count;
	chain.len -= count;
	return chain;
}

static inline enum cpu_mode mode_of_marker(uint64_t marker)
{
	if (marker == CHAIN_KERNEL)
		return MODE_KERNEL;
	if (marker == CHAIN_USER)
		return MODE_USER;
	// Neither a hypervisor's maps nor a guest's are known.
	return marker == CHAIN_HYPERVISOR ? MODE_HYPERVISOR : MODE_GUEST_KERNEL;
}

// The maps are borrowed.
struct chains *chains_new(struct maps *maps);
void chains_free(struct chains *chains);

// What chains_intern knows the chain's words by.
static inline uint64_t chain_hash(const struct chain *chain)
{
	return hash_bytes(chain->words, chain->len * sizeof(*chain->words), 0);
}

// Sets the members of a sample that follow from its callchain.
void sample_find_callers(struct sample *sample, const struct attr *attr);
// The earlier this is called, the less chains_intern waits for memory.
void chains_prefetch(const struct chains *chains, uint64_t hash, int32_t pid);
// The chain's frames on top of the stack `root`.
uint32_t chains_intern(struct chains *chains, struct space *space,
		       const struct chain *chain, uint64_t hash, uint32_t root);
