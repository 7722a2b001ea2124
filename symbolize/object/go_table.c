#include "symbolize/object/go_table.h"

#include "base/cursor.h"

// The table's first word, by the release of Go that brought the layout in.
#define GO_1_2 0xfffffffbU
#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum {
	// Which word holds the address of Go's code: in the table's header,
	// after its first 8 bytes, and in the runtime's `moduledata`.
	BASE_IN_HEADER = 2,
	BASE_IN_MODULE = 22,
};

struct go_layout {
	uint64_t count;
	// Functions are placed by offsets from the start of Go's code, and not
	// by addresses. Either has this size.
	bool has_offsets;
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
		.has_offsets = has_offsets,
		.addr_size = has_offsets ? 4 : word_size,
		.records = table,
		.names = table,
	};
	layout_out->index = in;
	if (magic != GO_1_2) {
		// The number of source files, and the start of the code.
		cursor_skip(&in, has_offsets ? 2 * word_size : word_size);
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

void go_table_read(struct span table, bool big_endian, uint64_t base,
		   struct object_section text, object_symbol_vec *symbols_out)
{
	const uint64_t text_end = text.link_addr + text.bytes.len;
	struct go_layout go;

	if (!read_layout(table, big_endian, &go) ||
	    (go.has_offsets && base < text.link_addr))
		return;
	if (!go.has_offsets)
		base = 0;

	uint64_t end = base + cursor_word(&go.index, go.addr_size);

	for (uint64_t i = 0; i < go.count; i++) {
		const uint64_t start = end;
		struct cursor record = cursor_over(
			span_after(go.records,
				   cursor_word(&go.index, go.addr_size)),
			0, big_endian);
		const uint64_t stated =
			base + cursor_word(&record, go.addr_size);
		const struct span name =
			span_after(go.names, cursor_u32(&record));

		end = base + cursor_word(&go.index, go.addr_size);
		if (start < text.link_addr || end < start || end > text_end)
			return;
		if (cursor_failed(&record) || stated != start || !name.len ||
		    end == start)
			continue;
		vec_push(symbols_out,
			 (struct object_symbol){ .name = name.at,
						 .link_addr = start,
						 .size = end - start,
						 .code_end = text_end,
						 .kind = SYMBOL_FUNCTION,
						 .binding = BINDING_GLOBAL });
	}
}

// A pointer in a section. Some linkers leave zero where the loader will put
// one, and have its value only in the relocation. Zero if there is none.
static uint64_t pointer_at(struct object *obj, struct object_section section,
			   size_t offset)
{
	const struct object_info *info = object_info(obj);
	struct cursor in = cursor_over(span_after(section.bytes, offset), 0,
				       info->big_endian);
	const uint64_t value = cursor_word(&in, info->word_size);
	struct object_section relocations;

	if (value || !(object_section(obj, ".rela.dyn", &relocations) ||
		       object_section(obj, ".rela", &relocations)))
		return value;
	in = cursor_over(relocations.bytes, 0, info->big_endian);
	while (cursor_left(&in)) {
		const uint64_t place = cursor_word(&in, info->word_size);

		// Its kind and its symbol.
		cursor_skip(&in, info->word_size);

		const uint64_t addend = cursor_word(&in, info->word_size);

		if (place == section.link_addr + offset)
			return addend;
	}
	return 0;
}

// With cgo, C code comes before Go's. From Go 1.26 on the table does not say
// where that starts.
static uint64_t find_base(struct object *obj, struct object_section table)
{
	const size_t word_size = object_info(obj)->word_size;
	struct object_section module;

	return object_section(obj, ".go.module", &module)
		       ? pointer_at(obj, module, BASE_IN_MODULE * word_size)
		       : pointer_at(obj, table, 8 + BASE_IN_HEADER * word_size);
}

// The system's linker, making a PIE, leaves the table without a section of its
// own.
static void find_table(struct object_section *data, bool big_endian)
{
	struct go_layout layout;

	while (data->bytes.len &&
	       !read_layout(data->bytes, big_endian, &layout)) {
		data->bytes = span_after(data->bytes, sizeof(uint64_t));
		data->link_addr += sizeof(uint64_t);
	}
}

void go_symbols(struct object *obj, object_symbol_vec *symbols_out)
{
	const bool big_endian = object_info(obj)->big_endian;
	struct object_section table, text;

	if (!(object_section(obj, ".gopclntab", &table) ||
	      object_section(obj, ".data.rel.ro.gopclntab", &table) ||
	      (object_has_section(obj, ".go.buildinfo") &&
	       object_section(obj, ".data.rel.ro", &table))) ||
	    !object_section(obj, ".text", &text))
		return;
	find_table(&table, big_endian);
	go_table_read(table.bytes, big_endian, find_base(obj, table), text,
		      symbols_out);
}
