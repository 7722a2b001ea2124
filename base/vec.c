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
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
	// Up to this many, counting digits costs more than it saves.
	FEW_ITEMS = 96
};

struct keyed {
	uint64_t key;
	size_t index;
};

static void sort_by_digit(const struct keyed *from, struct keyed *to,
			  size_t count, unsigned shift)
{
	size_t starts[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 0; digit < DIGITS; digit++)
		starts[digit + 1] += starts[digit];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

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

void sort_by_u64_(void *items, size_t count, size_t size, size_t member_off)
{
	const char *member = count ? (const char *)items + member_off : NULL;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		const uint64_t before = key_at(member, i - 1, size);
		const uint64_t key = key_at(member, i, size);

		varying |= before ^ key;
		sorted &= before <= key;
	}
	if (sorted)
		return;

	AUTO_FREE struct keyed *keys = xrealloc(NULL, count, sizeof(*keys));
	AUTO_FREE struct keyed *spare = xrealloc(NULL, count, sizeof(*spare));
	AUTO_FREE char *copy = xrealloc(NULL, count, size);

	for (size_t i = 0; i < count; i++)
		keys[i] = (struct keyed){ key_at(member, i, size), i };
	if (count <= FEW_ITEMS)
		sort_by_insertion(keys, count);
	for (unsigned shift = 0; count > FEW_ITEMS && shift < 64;
	     shift += DIGIT_BITS) {
		struct keyed *result = spare;

		if (!((varying >> shift) % DIGITS))
			continue;
		sort_by_digit(keys, result, count, shift);
		spare = keys;
		keys = result;
	}
	memcpy(copy, items, count * size);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)items + i * size, copy + keys[i].index * size,
		       size);
}
