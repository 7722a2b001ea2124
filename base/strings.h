// Interned strings. Equal strings have equal ids, and their text never moves.
#pragma once

#include "base/span.h"
#include "base/table.h"

// Zero is the empty string, which everywhere means "unknown".
typedef uint32_t str_id;

struct interned {
	struct digest digest;
	struct span text;
};

// All zeros is an empty set.
struct strings {
	TABLE(struct interned) table;
	VEC(struct text_chunk *) chunks;
	char *room;
	size_t room_left;
};

void strings_clear(struct strings *strings);
// A set with the same ids, made without copying the text. Each may then grow,
// or be cleared, by itself.
struct strings strings_share(const struct strings *strings);
// A NUL in the text ends it.
str_id strings_intern(struct strings *strings, struct span text);
// Zero if the text is not there.
str_id strings_find(const struct strings *strings, struct span text);

// The text, which is followed by a NUL.
static inline struct span strings_get(const struct strings *strings, str_id id)
{
	return id ? strings->table.at[id - 1].text : span_of("");
}

// One more than the greatest id, to size an array indexed by id.
static inline size_t strings_count(const struct strings *strings)
{
	return strings->table.len + 1;
}
