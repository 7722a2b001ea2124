// What the reader and the writer of the packed form agree on. It is defined in
// docs/sample-format.md; kinds and columns are only ever added at the end.
#pragma once

#include "model/sample_syntax.h"

// Starts every block. A transfer that changes line ends changes it too.
#define BLOCK_MAGIC "\x89PKS\r\n\x1a\n"

enum {
	BLOCK_MAGIC_BYTES = sizeof(BLOCK_MAGIC) - 1,
	// The magic, and the length of the rest.
	BLOCK_HEAD_BYTES = BLOCK_MAGIC_BYTES + 4,
	BLOCK_MOST_BYTES = 16 << 20,
	BLOCK_MOST_ENTRIES = 1 << 14,
	// What one stored byte may stand for, so that a small file cannot ask
	// for much memory. A block that compresses better is padded.
	BLOCK_ENTRIES_PER_BYTE = 8,
	BLOCK_CONTENT_PER_BYTE = 128,
};

// An entry refers only to earlier ones, of its own kind or of a kind above.
enum block_kind {
	// These two hold lines of text; the others, columns of numbers.
	BLOCK_NOTES,
	BLOCK_WORDS,
	BLOCK_FRAMES,
	BLOCK_LOCATIONS,
	BLOCK_STACKS,
	BLOCK_CONTEXTS,
	BLOCK_ROWS,
	BLOCK_END,
	BLOCK_KIND_COUNT,
};

enum packed_frame_column {
	PACKED_FRAME_OUTER,
	PACKED_FRAME_LINE,
	PACKED_FRAME_NAME,
	// A word for each enum part.
	PACKED_FRAME_PARTS,
	PACKED_FRAME_COLUMNS = PACKED_FRAME_PARTS + PART_COUNT,
};

enum packed_location_column {
	PACKED_LOCATION_FRAME,
	PACKED_LOCATION_MODULE,
	PACKED_LOCATION_KIND,
	PACKED_LOCATION_ADDRESS,
	PACKED_LOCATION_WIDTH,
	PACKED_LOCATION_PICK,
	PACKED_LOCATION_COLUMNS,
};

enum packed_stack_column {
	PACKED_STACK_CALLER,
	PACKED_STACK_LOCATION,
	PACKED_STACK_COLUMNS,
};

enum packed_context_column {
	PACKED_CONTEXT_UNCOUNTED,
	// A word for each of context_fields.
	PACKED_CONTEXT_FIELDS,
	PACKED_CONTEXT_COLUMNS = PACKED_CONTEXT_FIELDS + CONTEXT_FIELD_COUNT,
};

enum packed_row_column {
	PACKED_ROW_STACK,
	PACKED_ROW_CONTEXT,
	PACKED_ROW_HAS_TIME,
	PACKED_ROW_TIME,
	PACKED_ROW_SAMPLES,
	PACKED_ROW_WEIGHT,
	PACKED_ROW_CALLS,
	// The bits of a double.
	PACKED_ROW_SQUARES,
	PACKED_ROW_LONGEST,
	PACKED_ROW_COLUMNS,
};

#define BLOCK_MOST_COLUMNS 16

_Static_assert(PACKED_FRAME_COLUMNS <= BLOCK_MOST_COLUMNS &&
		       PACKED_CONTEXT_COLUMNS <= BLOCK_MOST_COLUMNS,
	       "too many columns");

static inline bool block_is_text(enum block_kind kind)
{
	return kind <= BLOCK_WORDS;
}
