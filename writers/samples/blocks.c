#include "writers/samples/blocks.h"

#include <zstd.h>

enum {
	COMPRESSION_LEVEL = 1,
	TEXT_BLOCK_BYTES = 1 << 20,
	MOST_NUMBER_BYTES = 10,
};

// The entries of one kind that are not yet written.
struct pending_entries {
	uint32_t written, count;
	size_t columns;
	struct buffer lines;
	// Each has room for a block's entries.
	uint64_t *values[BLOCK_MOST_COLUMNS];
};

struct block_writer {
	FILE *out;
	uint64_t part;
	size_t rows_per_block;
	ZSTD_CCtx *zstd;
	struct pending_entries pending[BLOCK_KIND_COUNT];
	struct buffer content, stored;
};

struct block_writer *block_writer_new(FILE *out, uint64_t part,
				      size_t rows_per_block)
{
	struct block_writer *writer = xcalloc(1, sizeof(*writer));

	writer->out = out;
	writer->part = part;
	writer->rows_per_block =
		MIN(rows_per_block, (size_t)BLOCK_MOST_ENTRIES);
	writer->zstd = xcheck(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
			       COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	return writer;
}

void block_write(struct block_writer *writer, struct span content,
		 size_t entries)
{
	struct buffer *stored = &writer->stored;
	const size_t room = ZSTD_compressBound(content.len);
	const size_t least = 1 + MAX(entries / BLOCK_ENTRIES_PER_BYTE,
				     content.len / BLOCK_CONTENT_PER_BYTE);

	stored->len = 0;

	const size_t len =
		ZSTD_compress2(writer->zstd, buffer_room(stored, room), room,
			       content.at, content.len);

	// With room for the worst case, only memory can run out.
	xcheck(ZSTD_isError(len) ? NULL : stored);
	stored->len = len;
	buffer_repeat(stored, '\0', subtract_saturating(least, len));
	fputs(BLOCK_MAGIC, writer->out);
	for (int shift = 0; shift < 32; shift += 8)
		fputc((uint8_t)(stored->len >> shift), writer->out);
	fwrite(stored->at, 1, stored->len, writer->out);
}

static void put_numbers(struct buffer *out, const uint64_t *values,
			size_t count)
{
	char *at = buffer_room(out, count * MOST_NUMBER_BYTES);

	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];

		for (; value >= 0x80; value >>= 7)
			*at++ = (char)(value | 0x80);
		*at++ = (char)value;
	}
	out->len = (size_t)(at - out->at);
}

// 0, -1, 1, -2 become 0, 1, 2, 3.
static uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static bool differences_are_shorter(const uint64_t *values, size_t count)
{
	int64_t saved_bits = 0;

	for (size_t i = 1; i < count; i++)
		saved_bits +=
			__builtin_clzll(zigzag(values[i] - values[i - 1]) | 1) -
			__builtin_clzll(values[i] | 1);
	// Differences of unrelated numbers are more varied, and compress worse.
	return saved_bits > (int64_t)count;
}

// Times are multiples of a step, and weights often of a period. It overwrites
// the values.
static void put_column(struct buffer *out, uint64_t *values, size_t count)
{
	uint64_t factor = 0;

	for (size_t i = 0; i < count && factor != 1; i++)
		if (values[i] != (i ? values[i - 1] : 0))
			factor = common_divisor(values[i], factor);
	put_numbers(out, &factor, 1);
	if (!factor)
		return;
	for (size_t i = 0; i < count && factor > 1; i++)
		values[i] /= factor;

	const uint64_t as_differences = differences_are_shorter(values, count);

	for (size_t i = count; as_differences && i-- > 0;)
		values[i] = zigzag(values[i] - (i ? values[i - 1] : 0));
	put_numbers(out, &as_differences, 1);
	put_numbers(out, values, count);
}

static void write_pending(struct block_writer *writer, enum block_kind kind)
{
	struct pending_entries *pending = &writer->pending[kind];
	struct buffer *content = &writer->content;
	const uint64_t head[] = { writer->part, kind, pending->written,
				  pending->count, pending->columns };

	content->len = 0;
	put_numbers(content, head, ARRAY_LEN(head));
	buffer_put_span(content, buffer_span(&pending->lines));
	for (size_t i = 0; i < pending->columns; i++)
		put_column(content, pending->values[i], pending->count);
	block_write(writer, buffer_span(content), pending->count);
	pending->written += pending->count;
	pending->count = 0;
	pending->lines.len = 0;
}

// What entries refer to is written before them.
static void write_up_to(struct block_writer *writer, enum block_kind last)
{
	for (enum block_kind kind = 0; kind <= last; kind++)
		if (writer->pending[kind].count)
			write_pending(writer, kind);
}

static uint32_t end_entry(struct block_writer *writer, enum block_kind kind)
{
	struct pending_entries *pending = &writer->pending[kind];
	const uint32_t number = pending->written + ++pending->count;

	if (pending->count >= (kind == BLOCK_ROWS ? writer->rows_per_block
						  : BLOCK_MOST_ENTRIES) ||
	    pending->lines.len >= TEXT_BLOCK_BYTES)
		write_up_to(writer, kind);
	return number;
}

uint32_t block_add_line(struct block_writer *writer, enum block_kind kind,
			struct span line)
{
	buffer_put_span(&writer->pending[kind].lines, line);
	buffer_putc(&writer->pending[kind].lines, '\n');
	return end_entry(writer, kind);
}

uint32_t block_add_entry(struct block_writer *writer, enum block_kind kind,
			 const uint64_t *values, size_t columns)
{
	struct pending_entries *pending = &writer->pending[kind];

	while (pending->columns < columns)
		pending->values[pending->columns++] =
			xcalloc(BLOCK_MOST_ENTRIES, sizeof(uint64_t));
	for (size_t i = 0; i < columns; i++)
		pending->values[i][pending->count] = values[i];
	return end_entry(writer, kind);
}

void block_writer_finish(struct block_writer *writer)
{
	write_up_to(writer, BLOCK_ROWS);
	write_pending(writer, BLOCK_END);
	for (enum block_kind kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
		buffer_clear(&writer->pending[kind].lines);
		for (size_t i = 0; i < BLOCK_MOST_COLUMNS; i++)
			free(writer->pending[kind].values[i]);
	}
	ZSTD_freeCCtx(writer->zstd);
	buffer_clear(&writer->content);
	buffer_clear(&writer->stored);
	free(writer);
}
