#include "base/table.h"

#include <assert.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct table_slot {
	uint32_t hash;
	// The item's index plus one; zero is a free slot.
	uint32_t item;
};

typedef TABLE(char) __attribute__((may_alias)) any_table;

uint64_t hash_bytes(const void *data, size_t len, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, len, seed);
}

struct digest digest_bytes(const void *data, size_t len, uint64_t seed)
{
	const XXH128_hash_t hash = XXH3_128bits(data, len);

	return (struct digest){ hash.low64 ^ seed, hash.high64 };
}

// The count of sharers is no part of a table's value.
void table_share(void *copy, const void *table)
{
	any_table *t = (any_table *)table;

	if (!t->index.sharers) {
		t->index.sharers = xcalloc(1, sizeof(*t->index.sharers));
		*t->index.sharers = 1;
	}
	++*t->index.sharers;
	*(any_table *)copy = *t;
}

// Returns whether another table still holds the items.
static bool stop_sharing(any_table *t)
{
	size_t *sharers = TAKE(t->index.sharers);

	if (sharers && --*sharers)
		return true;
	free(sharers);
	return false;
}

static void make_own(any_table *t, size_t item_size)
{
	const any_table shared = *t;

	if (!stop_sharing(t))
		return;
	*t = (any_table){ 0 };
	if (!shared.len)
		return;
	t->at = vec_grow_(NULL, &t->cap, shared.len, item_size);
	t->len = shared.len;
	memcpy(t->at, shared.at, shared.len * item_size);
	t->index = shared.index;
	t->index.sharers = NULL;
	if (!shared.index.slots)
		return;
	t->index.slots =
		xcalloc_dense(t->index.mask + 1, sizeof(struct table_slot));
	memcpy(t->index.slots, shared.index.slots,
	       (t->index.mask + 1) * sizeof(struct table_slot));
}

void table_drop_index(void *table)
{
	any_table *t = table;

	assert(!t->index.sharers);
	free(t->index.slots);
	t->index = (struct table_index){ 0 };
}

void table_clear(void *table)
{
	any_table *t = table;

	if (stop_sharing(t))
		*t = (any_table){ 0 };
	table_drop_index(t);
	vec_clear(t);
}

static size_t capacity_of(size_t mask)
{
	return mask / 8 * 5;
}

static void grow_index(struct table_index *index, size_t wanted)
{
	size_t mask = 15;

	while (capacity_of(mask) < wanted)
		mask = mask * 2 + 1;

	struct table_slot *slots = xcalloc_dense(mask + 1, sizeof(*slots));

	for (size_t i = 0; index->slots && i <= index->mask; i++) {
		size_t at = index->slots[i].hash & mask;

		if (!index->slots[i].item)
			continue;
		while (slots[at].item)
			at = (at + 1) & mask;
		slots[at] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->mask = mask;
}

SPECIALIZED uint32_t hash_key(const void *item, size_t key_size)
{
	return (uint32_t)XXH3_64bits(item, key_size);
}

SPECIALIZED struct table_slot *probe(const any_table *t, const void *item,
				     size_t key_size, size_t item_size,
				     uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct table_slot *slot = &t->index.slots[at & t->index.mask];

		if (!slot->item ||
		    (slot->hash == hash &&
		     !memcmp(t->at + (slot->item - 1) * item_size, item,
			     key_size)))
			return slot;
	}
}

SPECIALIZED uint32_t find(size_t key_size, const any_table *t, const void *item,
			  size_t item_size)
{
	return probe(t, item, key_size, item_size, hash_key(item, key_size))
		       ->item -
	       1;
}

static void index_items(any_table *t, size_t key_size, size_t item_size)
{
	uint32_t hashes[16];

	while (t->index.count < t->len) {
		const size_t count =
			MIN(t->len - t->index.count, ARRAY_LEN(hashes));
		const char *items = t->at + t->index.count * item_size;

		for (size_t i = 0; i < count; i++) {
			hashes[i] = hash_key(items + i * item_size, key_size);
			prefetch(&t->index.slots[hashes[i] & t->index.mask]);
		}
		for (size_t i = 0; i < count; i++)
			*probe(t, items + i * item_size, key_size, item_size,
			       hashes[i]) = (struct table_slot){
				hashes[i], (uint32_t)++t->index.count
			};
	}
}

static inline void make_room(any_table *t, size_t more, size_t key_size,
			     size_t item_size)
{
	if (t->index.sharers)
		make_own(t, item_size);
	if (t->len + more > capacity_of(t->index.mask))
		grow_index(&t->index, t->len + more);
	if (t->index.count < t->len)
		index_items(t, key_size, item_size);
}

void table_reserve_(void *table, size_t more, size_t item_size)
{
	any_table *t = table;

	make_own(t, item_size);
	if (t->len + more > capacity_of(t->index.mask))
		grow_index(&t->index, t->len + more);
	t->at = vec_grow_(t->at, &t->cap, t->len + more, item_size);
}

static void append(any_table *t, const void *item, size_t item_size)
{
	// Indexes are 32 bits wide; memory runs out long before.
	if (t->len == TABLE_NONE - 1)
		xcheck(NULL);
	if (t->len == t->cap)
		t->at = vec_grow_(t->at, &t->cap, t->len + 1, item_size);
	memcpy(t->at + t->len++ * item_size, item, item_size);
	// The table grows into memory that no cache holds.
	prefetch(t->at + t->len * item_size + 8 * CACHE_LINE_BYTES);
}

SPECIALIZED uint32_t intern_hashed(size_t key_size, any_table *t,
				   const void *item, size_t item_size,
				   uint32_t hash)
{
	struct table_slot *slot = probe(t, item, key_size, item_size, hash);

	if (!slot->item) {
		append(t, item, item_size);
		*slot = (struct table_slot){ hash, (uint32_t)++t->index.count };
	}
	return slot->item - 1;
}

SPECIALIZED uint32_t intern(size_t key_size, any_table *t, const void *item,
			    size_t item_size)
{
	return intern_hashed(key_size, t, item, item_size,
			     hash_key(item, key_size));
}

// Asks for the item that a probe will first compare, if there is one.
static inline void prefetch_item(const any_table *t, size_t item_size,
				 uint32_t hash)
{
	const struct table_slot *slot = &t->index.slots[hash & t->index.mask];

	for (size_t at = hash; slot->item && slot->hash != hash;)
		slot = &t->index.slots[++at & t->index.mask];
	if (slot->item) {
		prefetch(t->at + (slot->item - 1) * item_size);
		prefetch(t->at + slot->item * item_size - 1);
	}
}

// Each item passes three stages, some items apart: its slot is asked for, then
// the item that the slot names, and then it is interned. Until then its place
// among the indexes holds its hash.
SPECIALIZED void intern_many(size_t key_size, any_table *t, const char *items,
			     size_t count, size_t item_size, uint32_t *indexes)
{
	const size_t lead = 12;

	for (size_t i = 0; i < count + 2 * lead; i++) {
		const size_t second = i - lead;
		const size_t third = second - lead;

		if (i < count) {
			indexes[i] = hash_key(items + i * item_size, key_size);
			prefetch(&t->index.slots[indexes[i] & t->index.mask]);
		}
		if (second < count)
			prefetch_item(t, item_size, indexes[second]);
		if (third < count)
			indexes[third] = intern_hashed(
				key_size, t, items + third * item_size,
				item_size, indexes[third]);
	}
}

// The hash and the comparison are a few instructions for a constant size.
#define BY_KEY_SIZE(function, key_size, ...)            \
	((key_size) == 4    ? function(4, __VA_ARGS__)  \
	 : (key_size) == 8  ? function(8, __VA_ARGS__)  \
	 : (key_size) == 12 ? function(12, __VA_ARGS__) \
	 : (key_size) == 16 ? function(16, __VA_ARGS__) \
	 : (key_size) == 28 ? function(28, __VA_ARGS__) \
	 : (key_size) == 44 ? function(44, __VA_ARGS__) \
			    : function((key_size), __VA_ARGS__))

uint32_t table_find_(const void *table, const void *item, size_t key_size,
		     size_t item_size)
{
	const any_table *t = table;

	assert(t->index.count == t->len);
	return t->len ? BY_KEY_SIZE(find, key_size, t, item, item_size)
		      : TABLE_NONE;
}

uint32_t table_intern_(void *table, const void *item, size_t key_size,
		       size_t item_size)
{
	make_room(table, 1, key_size, item_size);
	return BY_KEY_SIZE(intern, key_size, table, item, item_size);
}

void table_intern_many_(void *table, const void *items, size_t count,
			size_t key_size, size_t item_size,
			uint32_t *indexes_out)
{
	make_room(table, count, key_size, item_size);
	BY_KEY_SIZE(intern_many, key_size, table, items, count, item_size,
		    indexes_out);
}
