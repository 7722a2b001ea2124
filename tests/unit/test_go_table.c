// Go's table of functions, in each of its layouts.
#include "tests/support/check.h"

#include "tests/fuzz/go_table.h"

static void assert_symbol(const struct object_symbol *symbol, const char *name,
			  uint64_t link_addr, uint64_t size)
{
	assert_string_equal(symbol->name, name);
	assert_int_equal(symbol->link_addr, link_addr);
	assert_int_equal(symbol->size, size);
}

// What is left of a table that is cut must be right.
static void read_at_every_length(const struct bytes *table)
{
	for (size_t len = 0; len <= table->buf.len; len++) {
		AUTO_VEC object_symbol_vec symbols = { 0 };

		go_table_symbols(span_first(buffer_span(&table->buf), len),
				 table->big_endian, &symbols);
		assert_int_equal(symbols.len == 2, len == table->buf.len);
		if (symbols.len > 0)
			assert_symbol(&symbols.at[0], "main.spin", 0x1040,
				      0x20);
		if (symbols.len > 1)
			assert_symbol(&symbols.at[1], "runtime.main", 0x1060,
				      0x40);
	}
}

TEST(every_layout_gives_its_functions_and_a_cut_makes_none_up)
{
	for (size_t i = 0; i < 4 * ARRAY_LEN(go_releases); i++) {
		SCOPED(bytes_clear)
		struct bytes table = { .big_endian = i & 1 };

		go_table_seed(&table, go_releases[i / 4], i & 2 ? 4 : 8);
		read_at_every_length(&table);
	}
}

TEST(a_count_that_the_table_cannot_back_gives_nothing)
{
	SCOPED(bytes_clear) struct bytes table = { 0 };
	AUTO_VEC object_symbol_vec symbols = { 0 };

	go_table_seed(&table, 20, 8);
	bytes_patch(&table, 8, 8, UINT64_MAX / 2);
	go_table_symbols(buffer_span(&table.buf), false, &symbols);
	assert_int_equal(symbols.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_layout_gives_its_functions_and_a_cut_makes_none_up),
		cmocka_unit_test(
			a_count_that_the_table_cannot_back_gives_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
