#include "readers/samples/blocks.h"

#include <zstd.h>

#include "base/leb128.h"

enum {
	// Past either, the rest of the input is given up.
	MOST_FALSE_STARTS = 1000,
	MOST_BYTES_BETWEEN_BLOCKS = 4 * BLOCK_MOST_BYTES,
	SEARCH_BYTES = 1 << 16,
};

void block_reader_clear(struct block_reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	buffer_clear(&reader->content);
	vec_clear(&reader->values);
}

static bool decompress_block(struct block_reader *reader, struct span stored)
{
	const size_t frame_len =
		ZSTD_findFrameCompressedSize(stored.at, stored.len);
	const uint64_t len = ZSTD_getFrameContentSize(stored.at, stored.len);

	if (ZSTD_isError(frame_len) || len > BLOCK_MOST_BYTES ||
	    len > stored.len * BLOCK_CONTENT_PER_BYTE)
		return false;
	// A damaged length must not swallow the blocks that follow.
	for (size_t i = frame_len; i < stored.len; i++)
		if (stored.at[i])
			return false;
	if (!reader->zstd)
		reader->zstd = xcheck(ZSTD_createDCtx());
	reader->content.len = 0;
	if (ZSTD_decompressDCtx(reader->zstd,
				buffer_room(&reader->content, len), len,
				stored.at, frame_len) != len)
		return false;
	reader->content.len = len;
	return true;
}

static void decode_column(struct cursor *in, uint64_t *values, size_t count)
{
	const uint64_t factor = cursor_uleb128(in);
	const bool as_differences = factor && cursor_uleb128(in);
	uint64_t value = 0;

	for (size_t i = 0; i < count; i++) {
		const uint64_t number = factor ? cursor_uleb128(in) : 0;

		value = as_differences ? value + (number >> 1 ^ -(number & 1))
				       : number;
		values[i] = value * factor;
	}
}

static bool decode_block(struct block_reader *reader, size_t stored_len,
			 struct block *block_out)
{
	struct cursor in = cursor_over(buffer_span(&reader->content), 0, false);
	const uint64_t part = cursor_uleb128(&in);
	const uint64_t kind = cursor_uleb128(&in);
	const uint64_t earlier = cursor_uleb128(&in);
	const uint64_t count = cursor_uleb128(&in);
	const uint64_t columns = cursor_uleb128(&in);

	if (count > BLOCK_MOST_ENTRIES ||
	    count > stored_len * BLOCK_ENTRIES_PER_BYTE)
		return false;
	*block_out = (struct block){
		.part = part,
		.kind = (enum block_kind)MIN(kind, (uint64_t)BLOCK_KIND_COUNT),
		.earlier = earlier,
		.count = count,
		.columns = kind < BLOCK_KIND_COUNT
				   ? MIN(columns, (uint64_t)BLOCK_MOST_COLUMNS)
				   : 0,
	};
	vec_extend(&reader->values, 1 + block_out->columns * count);
	block_out->values = reader->values.at;
	for (size_t i = 0; i < block_out->columns; i++)
		decode_column(&in, reader->values.at + i * count, count);
	block_out->lines = cursor_bytes(&in, cursor_left(&in));
	return !cursor_failed(&in);
}

// Consumes the block ahead, if there is a whole one.
static bool take_block(struct block_reader *reader, struct block *block_out)
{
	struct cursor head = cursor_over(
		source_peek(reader->src, BLOCK_HEAD_BYTES), 0, false);
	const bool has_magic =
		span_is(cursor_bytes(&head, BLOCK_MAGIC_BYTES), BLOCK_MAGIC);
	const size_t len = cursor_u32(&head);

	if (!has_magic || !len || len > BLOCK_MOST_BYTES)
		return false;

	const struct span stored =
		span_after(source_peek(reader->src, BLOCK_HEAD_BYTES + len),
			   BLOCK_HEAD_BYTES);

	return stored.len >= len &&
	       decompress_block(reader, span_first(stored, len)) &&
	       decode_block(reader, len, block_out) &&
	       source_skip(reader->src, BLOCK_HEAD_BYTES + len);
}

// Steps over at least one byte, to the next magic.
static bool seek_magic(struct source *src)
{
	const uint64_t last_off =
		source_offset(src) + MOST_BYTES_BETWEEN_BLOCKS;

	source_skip(src, 1);
	while (source_offset(src) < last_off) {
		const struct span ahead = source_peek(src, SEARCH_BYTES);
		const size_t found = span_find(ahead, BLOCK_MAGIC);

		if (found != SPAN_NOT_FOUND)
			return source_skip(src, found);
		if (ahead.len < SEARCH_BYTES)
			return source_skip(src, ahead.len + 1);
		source_skip(src, ahead.len - BLOCK_MAGIC_BYTES);
	}
	return false;
}

bool block_next(struct block_reader *reader, struct block *block_out)
{
	bool is_in_damage = false;

	while (source_peek(reader->src, 1).len &&
	       !source_starts(reader->src, "# " SAMPLES_SIGNATURE)) {
		if (take_block(reader, block_out)) {
			reader->bad_blocks += is_in_damage;
			is_in_damage = false;
			if (block_out->kind < BLOCK_KIND_COUNT)
				return true;
			continue;
		}
		is_in_damage = true;
		if (++reader->false_starts > MOST_FALSE_STARTS ||
		    !seek_magic(reader->src))
			break;
	}
	reader->ends_in_damage = is_in_damage;
	return false;
}
