// Finds the packed form's whole blocks in an input, and decodes their entries.
#pragma once

#include "model/packed_syntax.h"
#include "readers/source.h"

struct block {
	uint64_t part;
	enum block_kind kind;
	// How many entries of its kind came before in the part, and its own.
	uint64_t earlier;
	size_t count;
	// Good until the next block is read. For the kinds that hold text, its
	// lines; for the others, see block_value.
	struct span lines;
	const uint64_t *values;
	size_t columns;
};

// Set `src`; the rest starts as zeros.
struct block_reader {
	struct source *src;
	// The places where bytes were stepped over to reach a whole block, and
	// whether the input ended in such bytes.
	uint64_t bad_blocks;
	bool ends_in_damage;

	size_t false_starts;
	struct ZSTD_DCtx_s *zstd;
	struct buffer content;
	u64_vec values;
};

void block_reader_clear(struct block_reader *reader);
// False at the end, or where text starts. Kinds that a later version added are
// passed over.
bool block_next(struct block_reader *reader, struct block *block_out);

// A column that the block lacks holds zeros.
static inline uint64_t block_value(const struct block *block, size_t entry,
				   size_t column)
{
	return column < block->columns
		       ? block->values[column * block->count + entry]
		       : 0;
}
