// Gathers the packed form's entries into blocks, and compresses them.
#pragma once

#include <stdio.h>

#include "model/packed_syntax.h"

struct block_writer;

// `part` marks the blocks that belong together. A block of rows is written
// once it has `rows_per_block`.
struct block_writer *block_writer_new(FILE *out, uint64_t part,
				      size_t rows_per_block);
// Writes what is left, and the part's end.
void block_writer_finish(struct block_writer *writer);

// Each returns the entry's number, which counts from 1 in each kind.
uint32_t block_add_line(struct block_writer *writer, enum block_kind kind,
			struct span line);
uint32_t block_add_entry(struct block_writer *writer, enum block_kind kind,
			 const uint64_t *values, size_t columns);

// Writes one block with that content, which holds so many entries.
void block_write(struct block_writer *writer, struct span content,
		 size_t entries);
