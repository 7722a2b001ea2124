#include "symbolize/object/go_table.h"

#include "base/cursor.h"

// The table's first word, by the release of Go that brought the layout in.
#define GO_1_2 0xfffffffbU
#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum {
	// The linker aligns the end of the code to no more than this.
	TEXT_PADDING = 64,
};

struct go_layout {
	uint64_t count;
	// What a function's address counts from, and its size in the table.
	uint64_t base;
	size_t addr_size;
	// Pairs of a function's address and the offset of its record in
	// `records`, then the address of the last one's end.
	struct cursor index;
	struct span records, names;
};

static bool read_layout(struct span table, bool big_endian,
			struct go_layout *layout_out)
{
	struct cursor in = cursor_over(table, 0, big_endian);
	const uint32_t magic = cursor_u32(&in);
	const bool has_offsets = magic == GO_1_18 || magic == GO_1_20;
	const uint16_t padding = cursor_u16(&in);

	// The size of the shortest instruction.
	cursor_skip(&in, 1);

	const size_t word_size = cursor_u8(&in);

	if ((!has_offsets && magic != GO_1_16 && magic != GO_1_2) || padding ||
	    (word_size != 4 && word_size != 8))
		return false;
	*layout_out = (struct go_layout){
		.count = cursor_word(&in, word_size),
		.addr_size = has_offsets ? 4 : word_size,
		.records = table,
		.names = table,
	};
	layout_out->index = in;
	if (magic != GO_1_2) {
		// The number of source files.
		cursor_skip(&in, word_size);
		if (has_offsets)
			layout_out->base = cursor_word(&in, word_size);
		layout_out->names =
			span_after(table, cursor_word(&in, word_size));
		// The tables of units, files and lines.
		cursor_skip(&in, 3 * word_size);
		layout_out->records =
			span_after(table, cursor_word(&in, word_size));
		layout_out->index =
			cursor_over(layout_out->records, 0, big_endian);
	}
	// A name that starts before the last NUL is sure to have an end.
	layout_out->names.len = span_find_last(layout_out->names, '\0') + 1;
	return !cursor_failed(&in) &&
	       layout_out->count < cursor_left(&layout_out->index) /
					   (2 * layout_out->addr_size);
}

// Where the loader fills in the base, the file has zero. Go's code then starts
// with the section only if it fills it: cgo puts C code before it.
static bool settle_base(struct go_layout *layout, struct object_section text)
{
	struct cursor last = layout->index;

	cursor_skip(&last, 2 * layout->count * layout->addr_size);

	const uint64_t end = cursor_word(&last, layout->addr_size);

	if (!layout->base && text.bytes.len - end < TEXT_PADDING)
		layout->base = text.link_addr;
	return layout->base + end - text.link_addr <= text.bytes.len;
}

void go_table_read(struct span table, bool big_endian,
		   struct object_section text, object_symbol_vec *symbols_out)
{
	struct go_layout go;

	if (!read_layout(table, big_endian, &go) || !settle_base(&go, text))
		return;

	uint64_t end = go.base + cursor_word(&go.index, go.addr_size);

	for (uint64_t i = 0; i < go.count; i++) {
		const uint64_t start = end;
		struct cursor record = cursor_over(
			span_after(go.records,
				   cursor_word(&go.index, go.addr_size)),
			0, big_endian);
		const uint64_t stated =
			go.base + cursor_word(&record, go.addr_size);
		const struct span name =
			span_after(go.names, cursor_u32(&record));

		end = go.base + cursor_word(&go.index, go.addr_size);
		if (cursor_failed(&record) || stated != start || !name.len ||
		    start < text.link_addr || end <= start)
			continue;
		vec_push(symbols_out,
			 (struct object_symbol){ .name = name.at,
						 .link_addr = start,
						 .size = end - start,
						 .code_end = text.link_addr +
							     text.bytes.len,
						 .kind = SYMBOL_FUNCTION,
						 .binding = BINDING_GLOBAL });
	}
}

// The system's linker, making a PIE, leaves the table without a section of its
// own.
static struct span find_table(struct span data, bool big_endian)
{
	struct go_layout layout;

	while (data.len && !read_layout(data, big_endian, &layout))
		data = span_after(data, sizeof(uint64_t));
	return data;
}

void go_symbols(struct object *obj, object_symbol_vec *symbols_out)
{
	const bool big_endian = object_info(obj)->big_endian;
	struct object_section table, text;

	if ((object_section(obj, ".gopclntab", &table) ||
	     object_section(obj, ".data.rel.ro.gopclntab", &table) ||
	     (object_has_section(obj, ".go.buildinfo") &&
	      object_section(obj, ".data.rel.ro", &table))) &&
	    object_section(obj, ".text", &text))
		go_table_read(find_table(table.bytes, big_endian), big_endian,
			      text, symbols_out);
}
