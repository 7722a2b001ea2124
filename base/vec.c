#include "base/vec.h"

#define LARGE_BYTES ((size_t)8 << 20)

void *vec_grow_(void *at, size_t *cap, size_t wanted, size_t size)
{
	if (at && wanted <= *cap)
		return at;
	// Room that is never touched costs nothing, and a large copy costs
	// much.
	*cap = MAX(wanted,
		   *cap * size < LARGE_BYTES ? *cap + *cap / 2 + 8 : 3 * *cap);
	return xrealloc(at, *cap, size);
}

enum {
	MOST_DIGIT_BITS = 11,
	// Up to this many, counting digits costs more than it saves.
	FEW_ITEMS = 24
};

static void sort_by_insertion(struct keyed_index *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct keyed_index next = keys[i];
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

// By the highest bits that differ, and then each bucket by itself, which soon
// fits the CPU's cache.
static void sort_keys(struct keyed_index *keys, struct keyed_index *spare,
		      size_t count)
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

static bool is_sorted(const void *items, size_t count, size_t size,
		      size_t member_off)
{
	for (size_t i = 1; i < count; i++) {
		const char *member = (const char *)items + member_off;

		if (vec_key_at_(member, i - 1, size) >
		    vec_key_at_(member, i, size))
			return false;
	}
	return true;
}

void sort_keyed(keyed_index_vec *list)
{
	if (is_sorted(list->at, list->len, sizeof(*list->at),
		      offsetof(struct keyed_index, key)))
		return;

	AUTO_FREE struct keyed_index *spare =
		xrealloc(NULL, list->len, sizeof(*spare));

	sort_keys(list->at, spare, list->len);
}

void sort_by_u64_(void *items, size_t count, size_t size, size_t member_off)
{
	if (is_sorted(items, count, size, member_off))
		return;

	const char *member = (const char *)items + member_off;
	AUTO_FREE struct keyed_index *keys =
		xrealloc(NULL, count, sizeof(*keys));
	// First for keys, and then for items.
	AUTO_FREE void *spare = xrealloc(NULL, count, MAX(size, sizeof(*keys)));

	for (size_t i = 0; i < count; i++)
		keys[i] =
			(struct keyed_index){ vec_key_at_(member, i, size), i };
	sort_keys(keys, spare, count);
	memcpy(spare, items, count * size);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)items + i * size,
		       (char *)spare + keys[i].index * size, size);
}
