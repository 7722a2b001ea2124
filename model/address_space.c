#include "model/address_space.h"

void address_space_clear(struct address_space *space)
{
	vec_clear(&space->mappings);
}

void address_space_copy(struct address_space *to,
			const struct address_space *from)
{
	to->mappings.len = 0;
	vec_each (mapping, &from->mappings)
		vec_push(&to->mappings, *mapping);
}

void address_space_map(struct address_space *space,
		       const struct mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	vec_reserve(&space->mappings, space->mappings.len + 2);

	struct mapping *all = space->mappings.at;
	// The mappings from `first` up to `last` overlap the new one.
	const size_t first =
		vec_count_up_to(&space->mappings, end, mapping->start);
	const size_t last =
		vec_count_up_to(&space->mappings, start, mapping->end - 1);
	struct mapping pieces[3];
	size_t count = 0;

	if (first < last && all[first].start < mapping->start) {
		pieces[count] = all[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (first < last && all[last - 1].end > mapping->end) {
		pieces[count] = all[last - 1];
		pieces[count].module_addr =
			mapping_module_addr(&all[last - 1], mapping->end);
		pieces[count++].start = mapping->end;
	}
	memmove(all + first + count, all + last,
		(space->mappings.len - last) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->mappings.len += count - (last - first);
}

const struct mapping *address_space_find(const struct address_space *space,
					 uint64_t run_addr)
{
	const size_t count = vec_count_up_to(&space->mappings, start, run_addr);

	if (!count || run_addr >= space->mappings.at[count - 1].end)
		return NULL;
	return &space->mappings.at[count - 1];
}
