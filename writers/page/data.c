#include "writers/page/data.h"

#include <zlib.h>

#include "base/escape.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"

// libxml2 refuses a text node of 10 MB. Base64 takes three bytes at a time.
#define PIECE_BYTES ((size_t)3 << 18)
// Compressing so many counts as one item of work for run_together.
#define BYTES_PER_ITEM 64

static void put_number(struct buffer *bytes, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		buffer_putc(bytes, (char)(value | 0x80));
	buffer_putc(bytes, (char)value);
}

void packed_column_end_run(struct packed_column *column)
{
	column->is_wide |= column->last > UINT32_MAX;
	if (column->length)
		put_number(&column->bytes,
			   column->last << 1 | (column->length > 1));
	if (column->length > 1)
		put_number(&column->bytes, column->length - 1);
	column->length = 0;
}

json_t *data_text(const char *text)
{
	SCOPED(buffer_clear) struct buffer safe = { 0 };

	escape_for_terminal(&safe, text);
	return json_string(buffer_text(&safe));
}

void data_set_flag(json_t *object, const char *name, bool value)
{
	if (value)
		json_object_set_new(object, name, json_true());
}

json_t *data_functions(const struct picture_functions *functions)
{
	json_t *all = json_array();

	vec_each (function, &functions->list) {
		const bool is_whole =
			!strcmp(function->label, function->caption);
		json_t *one = json_pack(
			"{s:s, s:s*, s:s*, s:s}", "name", function->label,
			"whole", is_whole ? NULL : function->caption, "module",
			function->module && *function->module ? function->module
							      : NULL,
			"kind", time_kinds[function->kind].css);

		data_set_flag(one, "isWait", time_kind_is_wait(function->kind));
		data_set_flag(one, "neverJumps", function->never_jumps);
		data_set_flag(one, "isInlined", function->is_inlined);
		json_array_append_new(all, one);
	}
	return all;
}

// A browser takes it without the padding.
static void put_base64(struct buffer *out, struct span bytes)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				     "abcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t held = 0, bits = 0;

	for (size_t i = 0; i < bytes.len; i++) {
		held = held << 8 | (uint8_t)bytes.at[i];
		for (bits += 8; bits >= 6; bits -= 6)
			buffer_putc(out, digits[held >> (bits - 6) & 63]);
	}
	if (bits)
		buffer_putc(out, digits[held << (6 - bits) & 63]);
}

struct data_writer {
	FILE *out;
	struct task first;
	json_t *data;
	// The columns, and their elements.
	struct buffer bytes, packed;
};

static void pack_columns(void *context)
{
	struct data_writer *w = context;
	const struct span bytes = buffer_span(&w->bytes);
	z_stream stream = { .next_in = (Bytef *)bytes.at,
			    .avail_in = (uInt)bytes.len };
	const uLong room = compressBound(bytes.len) + bytes.len / 4;
	AUTO_FREE Bytef *packed = xcalloc(room, 1);

	stream.next_out = packed;
	stream.avail_out = (uInt)room;
	// With that much room it can only run out of memory. Once the runs are
	// counted, a search for repeats finds little.
	xcheck(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS,
			    MAX_MEM_LEVEL, Z_HUFFMAN_ONLY) == Z_OK &&
			       deflate(&stream, Z_FINISH) == Z_STREAM_END
		       ? packed
		       : NULL);
	deflateEnd(&stream);
	for (struct span rest = { (char *)packed, stream.total_out }; rest.len;
	     rest = span_after(rest, PIECE_BYTES)) {
		buffer_puts(&w->packed, "<metadata class=\"columns\">");
		put_base64(&w->packed, span_first(rest, PIECE_BYTES));
		buffer_puts(&w->packed, "</metadata>\n");
	}
}

static void put_json(void *context)
{
	const struct data_writer *w = context;

	task_run(w->first);
	fputs("<g class=\"tree\">\n<metadata class=\"data\">", w->out);
	markup_put_json(w->out, w->data);
	fputs("</metadata>\n", w->out);
}

void data_put(FILE *out, struct task first, json_t *data,
	      struct packed_column *columns, const char *const *names,
	      size_t count)
{
	struct data_writer w = { out, first, .data = data };
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		packed_column_end_run(&columns[i]);
		json_array_append_new(list,
				      json_pack("[s I b]", names[i],
						(json_int_t)columns[i].count,
						columns[i].is_wide));
		buffer_append(&w.bytes, columns[i].bytes.at,
			      columns[i].bytes.len);
		buffer_clear(&columns[i].bytes);
	}
	json_object_set_new(data, "columns", list);
	run_together(w.bytes.len / BYTES_PER_ITEM,
		     (struct task){ put_json, &w },
		     (struct task){ pack_columns, &w });
	fputs(buffer_text(&w.packed), out);
	fputs("</g>\n", out);
	buffer_clear(&w.bytes);
	buffer_clear(&w.packed);
}
