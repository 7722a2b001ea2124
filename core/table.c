#include "core/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct table_slot {
	uint32_t hash;
	// The item's index plus one; zero is a free slot.
	uint32_t item;
};

typedef TABLE(char) __attribute__((may_alias)) any_table;

#define SPECIALIZED static inline __attribute__((always_inline))

uint64_t hash_bytes(const void *data, size_t len, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, len, seed);
}

struct digest digest_bytes(const void *data, size_t len, uint64_t seed)
{
	const XXH128_hash_t hash = XXH3_128bits(data, len);

	return (struct digest){ hash.low64 ^ seed, hash.high64 };
}

void table_clear(void *table)
{
	any_table *t = table;

	free(t->index.slots);
	vec_clear(t);
}

static void grow_index(struct table_index *index)
{
	const size_t mask = index->slots ? index->mask * 2 + 1 : 15;
	struct table_slot *slots = xcalloc(mask + 1, sizeof(*slots));

	for (size_t i = 0; index->slots && i <= index->mask; i++) {
		size_t at = index->slots[i].hash & mask;

		if (!index->slots[i].item)
			continue;
		while (slots[at].item)
			at = (at + 1) & mask;
		slots[at] = index->slots[i];
	}
	free(index->slots);
	*index = (struct table_index){ slots, mask };
}

SPECIALIZED struct table_slot *probe(const any_table *t, const void *item,
				     size_t key_size, size_t item_size,
				     uint32_t *hash_out)
{
	const uint32_t hash = (uint32_t)XXH3_64bits(item, key_size);

	*hash_out = hash;
	for (size_t at = hash;; at++) {
		struct table_slot *slot = &t->index.slots[at & t->index.mask];

		if (!slot->item ||
		    (slot->hash == hash &&
		     !memcmp(t->at + (slot->item - 1) * item_size, item,
			     key_size)))
			return slot;
	}
}

// The hash and the comparison are a few instructions for a constant size.
SPECIALIZED struct table_slot *find_slot(const any_table *t, const void *item,
					 size_t key_size, size_t item_size,
					 uint32_t *hash_out)
{
	switch (key_size) {
	case 4:
		return probe(t, item, 4, item_size, hash_out);
	case 8:
		return probe(t, item, 8, item_size, hash_out);
	case 16:
		return probe(t, item, 16, item_size, hash_out);
	default:
		return probe(t, item, key_size, item_size, hash_out);
	}
}

uint32_t table_find_(const void *table, const void *item, size_t key_size,
		     size_t item_size)
{
	const any_table *t = table;
	uint32_t hash = 0;

	if (!t->len)
		return TABLE_NONE;
	return find_slot(t, item, key_size, item_size, &hash)->item - 1;
}

uint32_t table_intern_(void *table, const void *item, size_t key_size,
		       size_t item_size)
{
	any_table *t = table;
	uint32_t hash = 0;

	if (!t->index.slots || t->len > t->index.mask / 8 * 5)
		grow_index(&t->index);

	struct table_slot *slot =
		find_slot(t, item, key_size, item_size, &hash);

	if (!slot->item) {
		// Indexes are 32 bits wide; memory runs out long before.
		if (t->len == TABLE_NONE - 1)
			xcheck(NULL);
		if (t->len == t->cap)
			t->at = vec_grow_(t->at, &t->cap, t->len + 1,
					  item_size);
		memcpy(t->at + t->len * item_size, item, item_size);
		*slot = (struct table_slot){ hash, (uint32_t)++t->len };
	}
	return slot->item - 1;
}
