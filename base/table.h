// Interning: a vector in which each key stands once and keeps its index.
//
// An item's key is its leading bytes, compared as bytes, so that part of the
// struct must have no padding. All zeros is an empty table.
#pragma once

#include "base/vec.h"

struct table_index {
	struct table_slot *slots;
	size_t mask;
	// How many items have slots. Later ones get theirs when the table is
	// next searched in order to intern.
	size_t count;
	// How many tables hold these items and slots; null if never shared.
	size_t *sharers;
};

#define TABLE(type)                       \
	struct {                          \
		__typeof__(type) *at;     \
		size_t len, cap;          \
		struct table_index index; \
	}
#define AUTO_TABLE __attribute__((cleanup(table_clear)))
#define TABLE_NONE UINT32_MAX
// A good number of items to intern at once.
#define TABLE_BATCH ((size_t)256)

uint32_t table_intern_(void *table, const void *item, size_t key_size,
		       size_t item_size);
uint32_t table_find_(const void *table, const void *item, size_t key_size,
		     size_t item_size);
void table_intern_many_(void *table, const void *items, size_t count,
			size_t key_size, size_t item_size,
			uint32_t *indexes_out);
void table_reserve_(void *table, size_t more, size_t item_size);
// Makes `copy`, a TABLE of the same type that owns nothing, hold the same items
// in constant time. They are copied when either table is next interned into.
// Until then neither's items may be changed in place.
void table_share(void *copy, const void *table);
// Frees what finds the items, which is made again when the table is next
// interned into. Until then nothing can be found, and items whose keys are
// known to be new may be pushed as on a vector.
void table_drop_index(void *table);
// Takes the address of any TABLE.
void table_clear(void *table);

#define TABLE_ITEM_(t, item) (1 ? (item) : (t)->at)
#define TABLE_KEY_SIZE_(t, value) offsetof(__typeof__(*(t)->at), value)

// Makes room for so many more items, to save growing by steps.
#define table_reserve(t, more) table_reserve_((t), (more), sizeof(*(t)->at))
// The index of the item, which is appended if it is new. All of it is the key.
#define table_intern(t, item)                                      \
	table_intern_((t), TABLE_ITEM_(t, item), sizeof(*(t)->at), \
		      sizeof(*(t)->at))
// The same where the key ends before the member `value`. An item that is
// already there keeps its values.
#define table_intern_before(t, item, value)                                 \
	table_intern_((t), TABLE_ITEM_(t, item), TABLE_KEY_SIZE_(t, value), \
		      sizeof(*(t)->at))
// Each of these does the same for an array of items, in order. In a table that
// outgrows the CPU's caches it is several times faster, since the waits for
// memory overlap.
#define table_intern_many(t, items, count, indexes_out)         \
	table_intern_many_((t), TABLE_ITEM_(t, items), (count), \
			   sizeof(*(t)->at), sizeof(*(t)->at), (indexes_out))
#define table_intern_many_before(t, items, count, value, indexes_out)   \
	table_intern_many_((t), TABLE_ITEM_(t, items), (count),         \
			   TABLE_KEY_SIZE_(t, value), sizeof(*(t)->at), \
			   (indexes_out))
// The index of the item with that key, or TABLE_NONE.
#define table_find_before(t, item, value)                                 \
	table_find_((t), TABLE_ITEM_(t, item), TABLE_KEY_SIZE_(t, value), \
		    sizeof(*(t)->at))
#define table_find(t, item)                                      \
	table_find_((t), TABLE_ITEM_(t, item), sizeof(*(t)->at), \
		    sizeof(*(t)->at))
// A pointer to the item with that key, or null.
#define table_get_before(t, item, value)                                   \
	({                                                                 \
		const uint32_t found_ = table_find_before(t, item, value); \
		found_ == TABLE_NONE ? NULL : &(t)->at[found_];            \
	})

// A pointer to the interned item, good until the table next grows.
#define table_entry_before(t, item, value)                                   \
	({                                                                   \
		const uint32_t entry_ = table_intern_before(t, item, value); \
		&(t)->at[entry_];                                            \
	})

// Wide enough to stand for the bytes that it was made from, as a table's key.
struct digest {
	uint64_t low, high;
};

uint64_t hash_bytes(const void *data, size_t len, uint64_t seed);
struct digest digest_bytes(const void *data, size_t len, uint64_t seed);
