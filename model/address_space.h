// What a process has mapped where.
#pragma once

#include "base/vec.h"

struct mapping {
	uint64_t start, end;
	// The module's address for the byte at `start`; see enum module_kind.
	uint64_t module_addr;
	uint32_t module;
};

// All zeros is an empty one.
struct address_space {
	// In order, and never overlapping.
	VEC(struct mapping) mappings;
};

void address_space_clear(struct address_space *space);
// Replaces `to` with a copy, as fork does.
void address_space_copy(struct address_space *to,
			const struct address_space *from);
// The new mapping wins: those under it are trimmed, split or dropped.
void address_space_map(struct address_space *space,
		       const struct mapping *mapping);
// The mapping that holds the address, or null.
const struct mapping *address_space_find(const struct address_space *space,
					 uint64_t run_addr);

static inline uint64_t mapping_module_addr(const struct mapping *mapping,
					   uint64_t run_addr)
{
	return run_addr - mapping->start + mapping->module_addr;
}
