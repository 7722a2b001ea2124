#include "base/strings.h"

enum {
	CHUNK_BYTES = 64 * 1024
};

struct text_chunk {
	// The sets that have strings here.
	size_t users;
	char text[];
};

struct strings strings_share(const struct strings *strings)
{
	struct strings copy = { 0 };

	table_share(&copy.table, &strings->table);
	vec_each (chunk, &strings->chunks) {
		(*chunk)->users++;
		vec_push(&copy.chunks, *chunk);
	}
	return copy;
}

void strings_clear(struct strings *strings)
{
	vec_each (chunk, &strings->chunks)
		if (!--(*chunk)->users)
			free(*chunk);
	vec_clear(&strings->chunks);
	table_clear(&strings->table);
	*strings = (struct strings){ 0 };
}

static const char *store(struct strings *strings, struct span text)
{
	if (text.len >= strings->room_left) {
		strings->room_left = MAX(text.len + 1, (size_t)CHUNK_BYTES);

		struct text_chunk *chunk =
			xrealloc(NULL, sizeof(*chunk) + strings->room_left, 1);

		chunk->users = 1;
		strings->room = chunk->text;
		vec_push(&strings->chunks, chunk);
	}

	char *copy = memcpy(strings->room, text.at, text.len);

	copy[text.len] = '\0';
	strings->room += text.len + 1;
	strings->room_left -= text.len + 1;
	return copy;
}

str_id strings_intern(struct strings *strings, struct span text)
{
	text = span_cut(&text, '\0');
	if (!text.len)
		return 0;

	const struct interned wanted = { .digest = digest_bytes(text.at,
								text.len, 0) };
	const uint32_t index =
		table_intern_before(&strings->table, &wanted, text);
	struct span *stored = &strings->table.at[index].text;

	if (!stored->at)
		*stored = (struct span){ store(strings, text), text.len };
	return index + 1;
}

str_id strings_find(const struct strings *strings, struct span text)
{
	const struct interned wanted = { .digest = digest_bytes(text.at,
								text.len, 0) };
	const uint32_t index =
		table_find_before(&strings->table, &wanted, text);

	return index == TABLE_NONE ? 0 : index + 1;
}
