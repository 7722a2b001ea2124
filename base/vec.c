#include "base/vec.h"

void *vec_grow_(void *at, size_t *cap, size_t wanted, size_t size)
{
	if (at && wanted <= *cap)
		return at;
	*cap = MAX(wanted, *cap + *cap / 2 + 8);
	return xrealloc(at, *cap, size);
}

static uint64_t key_at(const char *member, size_t index, size_t size)
{
	uint64_t key = 0;

	memcpy(&key, member + index * size, sizeof(key));
	return key;
}

size_t count_up_to_(const void *items, size_t count, size_t size,
		    size_t member_off, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (key_at((const char *)items + member_off, middle, size) <=
		    key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

enum {
	MOST_DIGIT_BITS = 11,
	// Up to this many, counting digits costs more than it saves.
	FEW_ITEMS = 24
};

struct keyed {
	uint64_t key;
	size_t index;
};

static void sort_by_insertion(struct keyed *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct keyed next = keys[i];
		size_t at = i;

		for (; at && keys[at - 1].key > next.key; at--)
			keys[at] = keys[at - 1];
		keys[at] = next;
	}
}

static unsigned bit_length(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

// By the highest bits that differ, and then each heap by itself, which soon
// fits the CPU's cache.
static void sort_keys(struct keyed *keys, struct keyed *spare, size_t count)
{
	size_t ends[(1 << MOST_DIGIT_BITS) + 1];
	uint64_t varying = 0;

	if (count <= FEW_ITEMS) {
		sort_by_insertion(keys, count);
		return;
	}
	for (size_t i = 1; i < count; i++)
		varying |= keys[0].key ^ keys[i].key;
	if (!varying)
		return;

	const unsigned bits = MIN(MIN(bit_length(varying), bit_length(count)),
				  (unsigned)MOST_DIGIT_BITS);
	const unsigned shift = bit_length(varying) - bits;
	const size_t last = ((size_t)1 << bits) - 1;

	memset(ends, 0, (last + 2) * sizeof(*ends));
	for (size_t i = 0; i < count; i++)
		ends[(keys[i].key >> shift & last) + 1]++;
	for (size_t digit = 0; digit < last; digit++)
		ends[digit + 1] += ends[digit];
	for (size_t i = 0; i < count; i++)
		spare[ends[keys[i].key >> shift & last]++] = keys[i];
	memcpy(keys, spare, count * sizeof(*keys));
	for (size_t digit = 0, start = 0; digit <= last; start = ends[digit++])
		if (ends[digit] - start > 1)
			sort_keys(keys + start, spare, ends[digit] - start);
}

void sort_by_u64_(void *items, size_t count, size_t size, size_t member_off)
{
	const char *member = count ? (const char *)items + member_off : NULL;
	size_t sorted = 1;

	while (sorted < count &&
	       key_at(member, sorted - 1, size) <= key_at(member, sorted, size))
		sorted++;
	if (sorted >= count)
		return;

	AUTO_FREE struct keyed *keys = xrealloc(NULL, count, sizeof(*keys));
	// First for keys, and then for items.
	AUTO_FREE void *spare = xrealloc(NULL, count, MAX(size, sizeof(*keys)));

	for (size_t i = 0; i < count; i++)
		keys[i] = (struct keyed){ key_at(member, i, size), i };
	sort_keys(keys, spare, count);
	memcpy(spare, items, count * size);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)items + i * size,
		       (char *)spare + keys[i].index * size, size);
}
