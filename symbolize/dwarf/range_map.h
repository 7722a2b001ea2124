// Ranges of addresses that may nest, each with a number.
#pragma once

#include "base/vec.h"

#define RANGE_NONE UINT32_MAX

struct mapped_range {
	uint64_t start, end;
	uint32_t value;
	// The nearest range before this one that ends after it.
	uint32_t outer;
};

// All zeros is an empty map.
struct range_map {
	VEC(struct mapped_range) ranges;
};

void range_map_clear(struct range_map *map);
// Leaves out an empty range, and one of code that the linker dropped.
void range_map_add(struct range_map *map, uint64_t start, uint64_t end,
		   uint32_t value);
// Readies the map for look-ups.
void range_map_seal(struct range_map *map);
// Of the ranges that hold the address, the value of the one that starts last,
// and among those, of the one added last. RANGE_NONE if there is none.
uint32_t range_map_find(const struct range_map *map, uint64_t addr);
