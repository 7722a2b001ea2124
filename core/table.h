// Interning: a vector in which each key stands once and keeps its index.
//
// An item's key is its leading bytes, compared as bytes, so that part of the
// struct must have no padding. All zeros is an empty table.
#pragma once

#include "core/vec.h"

struct table_index {
	struct table_slot *slots;
	size_t mask;
};

#define TABLE(type)                       \
	struct {                          \
		__typeof__(type) *at;     \
		size_t len, cap;          \
		struct table_index index; \
	}
#define AUTO_TABLE __attribute__((cleanup(table_clear)))
#define TABLE_NONE UINT32_MAX

uint32_t table_intern_(void *table, const void *item, size_t key_size,
		       size_t item_size);
uint32_t table_find_(const void *table, const void *item, size_t key_size,
		     size_t item_size);
// Takes the address of any TABLE.
void table_clear(void *table);

#define TABLE_ITEM_(t, item) (1 ? (item) : (t)->at)
#define TABLE_KEY_SIZE_(t, value) offsetof(__typeof__(*(t)->at), value)

// The index of the item, which is appended if it is new. All of it is the key.
#define table_intern(t, item)                                      \
	table_intern_((t), TABLE_ITEM_(t, item), sizeof(*(t)->at), \
		      sizeof(*(t)->at))
// The same where the key ends before the member `value`. An item that is
// already there keeps its values.
#define table_intern_before(t, item, value)                                 \
	table_intern_((t), TABLE_ITEM_(t, item), TABLE_KEY_SIZE_(t, value), \
		      sizeof(*(t)->at))
// The index of the item with that key, or TABLE_NONE.
#define table_find_before(t, item, value)                                 \
	table_find_((t), TABLE_ITEM_(t, item), TABLE_KEY_SIZE_(t, value), \
		    sizeof(*(t)->at))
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
