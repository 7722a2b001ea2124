#include "writers/page/data.h"

#include <zlib.h>

#include "base/escape.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"

// libxml2 refuses a text node of 10 MB. Base64 takes three bytes at a time.
#define PIECE_BYTES ((size_t)3 << 18)

void packed_column_add(struct packed_column *column, uint64_t value)
{
	column->count++;
	column->is_wide |= value > UINT32_MAX;
	for (; value > 0x7f; value >>= 7)
		buffer_putc(&column->bytes, (char)(value | 0x80));
	buffer_putc(&column->bytes, (char)value);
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
static void put_base64(FILE *out, struct span bytes)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				     "abcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t held = 0, bits = 0;

	for (size_t i = 0; i < bytes.len; i++) {
		held = held << 8 | (uint8_t)bytes.at[i];
		for (bits += 8; bits >= 6; bits -= 6)
			fputc_unlocked(digits[held >> (bits - 6) & 63], out);
	}
	if (bits)
		fputc_unlocked(digits[held << (6 - bits) & 63], out);
}

static void put_packed(FILE *out, struct span bytes)
{
	uLongf len = compressBound(bytes.len);
	AUTO_FREE Bytef *packed = xcalloc(len, 1);

	// With that much room it can only run out of memory.
	xcheck(compress2(packed, &len, (const Bytef *)bytes.at, bytes.len,
			 Z_BEST_SPEED) == Z_OK
		       ? packed
		       : NULL);
	for (struct span rest = { (char *)packed, len }; rest.len;
	     rest = span_after(rest, PIECE_BYTES)) {
		fputs("<metadata class=\"columns\">", out);
		put_base64(out, span_first(rest, PIECE_BYTES));
		fputs("</metadata>\n", out);
	}
}

void data_put(FILE *out, json_t *data, struct packed_column *columns,
	      const char *const *names, size_t count)
{
	SCOPED(buffer_clear) struct buffer bytes = { 0 };
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		json_array_append_new(list,
				      json_pack("[s I b]", names[i],
						(json_int_t)columns[i].count,
						columns[i].is_wide));
		buffer_append(&bytes, columns[i].bytes.at,
			      columns[i].bytes.len);
		buffer_clear(&columns[i].bytes);
	}
	json_object_set_new(data, "columns", list);
	fputs("<metadata class=\"data\">", out);
	markup_put_json(out, data);
	fputs("</metadata>\n", out);
	put_packed(out, buffer_span(&bytes));
}
