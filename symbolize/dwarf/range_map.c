#include "symbolize/dwarf/range_map.h"

void range_map_clear(struct range_map *map)
{
	vec_clear(&map->ranges);
}

void range_map_add(struct range_map *map, uint64_t start, uint64_t end,
		   uint32_t value)
{
	// Linkers move dropped code to address 0, or to -1, where its end
	// wraps.
	if (start && start < end)
		vec_push(&map->ranges, (struct mapped_range){ start, end, value,
							      RANGE_NONE });
}

// The last range, up to the one given, that ends after the address.
static uint32_t reaching(const struct range_map *map, uint32_t last,
			 uint64_t addr)
{
	while (last != RANGE_NONE && map->ranges.at[last].end <= addr)
		last = map->ranges.at[last].outer;
	return last;
}

void range_map_seal(struct range_map *map)
{
	vec_sort_by(&map->ranges, start);
	for (uint32_t i = 1; i < map->ranges.len; i++)
		map->ranges.at[i].outer =
			reaching(map, i - 1, map->ranges.at[i].end);
}

uint32_t range_map_find(const struct range_map *map, uint64_t addr)
{
	const size_t count = vec_count_up_to(&map->ranges, start, addr);
	const uint32_t found =
		count ? reaching(map, (uint32_t)count - 1, addr) : RANGE_NONE;

	return found == RANGE_NONE ? RANGE_NONE : map->ranges.at[found].value;
}
