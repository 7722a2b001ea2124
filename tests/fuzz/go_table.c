#include "tests/fuzz/go_table.h"

#include "symbolize/object/go_table.h"
#include "tests/fuzz/laws.h"

enum {
	TEXT_START = 0x1000,
	TEXT_BYTES = 0x100,
	GO_START = 0x1040,
};

const unsigned go_releases[4] = { 2, 16, 18, 20 };

void go_table_seed(struct bytes *out, unsigned release, size_t word_size)
{
	static const char names[] = "main.spin\0runtime.main";
	static const uint64_t starts[] = { 0, 0x20, 0x60 };
	static const size_t name_offs[] = { 0, sizeof("main.spin") };
	const size_t addr_size = release >= 18 ? 4 : word_size;
	const uint64_t base = release >= 18 ? 0 : GO_START;
	const size_t header_words = release >= 18 ? 8 : release == 16 ? 7 : 1;
	const size_t index_off = 8 + header_words * word_size;
	const size_t index_bytes = 6 * addr_size, record_bytes = addr_size + 4;
	const size_t names_off = index_off + index_bytes + 2 * record_bytes;

	bytes_uint(out, 4,
		   release == 2	   ? 0xfffffffb
		   : release == 16 ? 0xfffffffa
		   : release == 18 ? 0xfffffff0
				   : 0xfffffff1);
	bytes_uint(out, 2, 0);
	bytes_uint(out, 1, 1);
	bytes_uint(out, 1, word_size);
	bytes_uint(out, word_size, 2);
	for (size_t left = header_words - 1; left; left--)
		bytes_uint(out, word_size,
			   left == 5   ? names_off
			   : left == 1 ? index_off
				       : 0);
	// In the first layout all offsets count from the table's start.
	for (size_t i = 0; i < 3; i++) {
		bytes_uint(out, addr_size, base + starts[i]);
		bytes_uint(out, addr_size,
			   (release == 2 ? index_off : 0) + index_bytes +
				   i * record_bytes);
	}
	for (size_t i = 0; i < 2; i++) {
		bytes_uint(out, addr_size, base + starts[i]);
		bytes_uint(out, 4,
			   (release == 2 ? names_off : 0) + name_offs[i]);
	}
	buffer_append(&out->buf, names, sizeof(names));
}

void go_table_symbols(struct span table, bool big_endian,
		      object_symbol_vec *symbols_out)
{
	static const char code[TEXT_BYTES];

	go_table_read(
		table, big_endian, GO_START,
		(struct object_section){ { code, sizeof(code) }, TEXT_START },
		symbols_out);
}

void go_table_target(const struct target *target __attribute__((unused)),
		     struct span input)
{
	AUTO_VEC object_symbol_vec symbols = { 0 };
	uint64_t end = TEXT_START;

	go_table_symbols(input, span_starts(input, "\xff"), &symbols);
	vec_each (symbol, &symbols) {
		const size_t name_off = (size_t)(symbol->name - input.at);

		law(span_find_last(span_after(input, name_off), '\0') !=
			    SPAN_NOT_FOUND,
		    "a name ends within the table");
		law(symbol->link_addr >= end && symbol->size &&
			    symbol->size <= TEXT_BYTES,
		    "functions follow each other");
		end = symbol->link_addr + symbol->size;
	}
	law(end <= TEXT_START + TEXT_BYTES, "functions lie in the code");
}
