// Growing arrays of any type. All zeros is an empty one.
#pragma once

#include "base/base.h"

#define VEC(type)                     \
	struct {                      \
		__typeof__(type) *at; \
		size_t len, cap;      \
	}
// Frees a local vector at the end of its scope.
#define AUTO_VEC AUTO_FREE

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
// Borrowed strings.
typedef VEC(const char *) text_vec;

NEVER_NULL void *vec_grow_(void *at, size_t *cap, size_t wanted, size_t size);

#define vec_reserve(v, wanted)                                     \
	((void)((wanted) > (v)->cap &&                             \
		((v)->at = vec_grow_((v)->at, &(v)->cap, (wanted), \
				     sizeof(*(v)->at)))))

// Appends a value. Pointers into the vector do not survive it.
#define vec_push(v, ...)                                                      \
	do {                                                                  \
		__typeof__(*(v)->at) pushed_ = __VA_ARGS__;                   \
		if (!(v)->at || (v)->len == (v)->cap)                         \
			(v)->at = vec_grow_((v)->at, &(v)->cap, (v)->len + 1, \
					    sizeof(pushed_));                 \
		(v)->at[(v)->len++] = pushed_;                                \
	} while (0)

// Lengthens the vector to at least `wanted` items; the new ones are zero.
#define vec_extend(v, wanted)                                            \
	do {                                                             \
		const size_t wanted_ = (wanted);                         \
		if (wanted_ > (v)->len) {                                \
			(v)->at = vec_grow_((v)->at, &(v)->cap, wanted_, \
					    sizeof(*(v)->at));           \
			memset((v)->at + (v)->len, 0,                    \
			       (wanted_ - (v)->len) * sizeof(*(v)->at)); \
			(v)->len = wanted_;                              \
		}                                                        \
	} while (0)

// The vector must not be empty.
#define vec_last(v) ((v)->at[(v)->len - 1])

#define vec_clear(v) (free((v)->at), (void)memset((v), 0, sizeof(*(v))))

// Declares `item`, a pointer to each element in turn. Tables can use it too.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define vec_each(item, v)                          \
	for (__typeof__(*(v)->at) *item = (v)->at; \
	     item && item != (v)->at + (v)->len; item++)
// NOLINTEND(bugprone-macro-parentheses)

// Keeps, in their order, the items for which the condition holds. It sees each
// through the pointer `item`.
#define vec_keep_if(item, v, condition)                     \
	do {                                                \
		size_t kept_ = 0;                           \
		vec_each (item, v)                          \
			if (condition)                      \
				(v)->at[kept_++] = *(item); \
		(v)->len = kept_;                           \
	} while (0)

// The comparator is qsort_r's: it gets `context` last.
#define vec_sort(v, compare, context)                                \
	((v)->len > 1 ? qsort_r((v)->at, (v)->len, sizeof(*(v)->at), \
				(compare), (void *)(context))        \
		      : (void)0)

static inline uint64_t vec_key_at_(const char *member, size_t index,
				   size_t size)
{
	uint64_t key = 0;

	memcpy(&key, member + index * size, sizeof(key));
	return key;
}

// In an array sorted by a uint64_t member, how many items have it <= key.
static inline size_t count_up_to_(const void *items, size_t count, size_t size,
				  size_t member_off, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (vec_key_at_((const char *)items + member_off, middle,
				size) <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
#define vec_count_up_to(v, member, key)                   \
	count_up_to_((v)->at, (v)->len, sizeof(*(v)->at), \
		     offsetof(__typeof__(*(v)->at), member), (key))

// Sorts by a uint64_t member in linear time, keeping the order of equals.
void sort_by_u64_(void *items, size_t count, size_t size, size_t member_off);
#define vec_sort_by(v, member)                            \
	sort_by_u64_((v)->at, (v)->len, sizeof(*(v)->at), \
		     offsetof(__typeof__(*(v)->at), member))

// An item to be sorted in place of a larger one, by one key after another. The
// last key sorted by decides most.
struct keyed_index {
	uint64_t key;
	size_t index;
};

typedef VEC(struct keyed_index) keyed_index_vec;

// As vec_sort_by, and faster.
void sort_keyed(keyed_index_vec *list);
