// Names that fit a width, stay distinct, and show where they were cut.
#include "base/utf8.h"
#include "model/short_names.h"
#include "tests/support/check.h"

#define ARGS "std::allocator<std::basic_string<char> >, std::less<void>"

static void assert_short(enum shortening how, size_t width,
			 const char *const (*cases)[2], size_t count)
{
	SCOPED(short_names_clear) struct short_names names = { 0 };

	for (size_t i = 0; i < count; i++)
		short_names_add(&names, cases[i][0]);
	short_names_choose(&names, how, width);
	for (size_t i = 0; i < count; i++)
		assert_string_equal(short_name(&names, cases[i][0]),
				    cases[i][1]);
}

TEST(a_table_keeps_what_fits_and_marks_the_rest)
{
	static const char *const cases[][2] = {
		{ "a::f(int)", "a::f(int)" },
		{ "void std::sort<" ARGS ">(int*)", "std::sort(…)" },
		{ "nlohmann::json_abi_v3::detail::lexer::scan",
		  "nlohmann::…::lexer::scan" },
		{ "nlohmann::json_abi_v3::json_value::destroy_it",
		  "…::json_value::destroy_it" },
		{ "Eigen::internal::general_matrix_matrix_product::run",
		  "…al_matrix_matrix_product::run" },
		{ "github.com/shop/server.(*Conn).Read",
		  "github.…/server.(*Conn).Read" },
		{ "a_very_long_name_of_a_function_in_plain_c",
		  "a_very_lo…_function_in_plain_c" },
		{ "ääääääääääääääääääääööööööööööööööööööööü",
		  "äääääääää…öööööööööööööööööööü" },
	};

	assert_short(SHORTEN_LONG, 30, cases, ARRAY_LEN(cases));
}

TEST(rivals_show_where_they_differ)
{
	static const char *const cases[][2] = {
		{ "alone(int)", "alone" },
		{ "f(int)", "f(int)" },
		{ "f(long)", "f(long)" },
		{ "void g<" ARGS ", double>()", "g(…double…)" },
		{ "void g<" ARGS ", shop::Row>()", "g(…shop::Row…)" },
		{ "h(" ARGS ", int*)", "h(…)#2" },
		{ "h(" ARGS ", int&)", "h(…)" },
	};

	assert_short(SHORTEN_ALL, 40, cases, ARRAY_LEN(cases));
}

TEST(many_rivals_stay_distinct_and_narrow)
{
	SCOPED(short_names_clear) struct short_names names = { 0 };
	SCOPED(strings_clear) struct strings seen = { 0 };

	for (int i = 0; i < 1000; i++) {
		AUTO_FREE char *name =
			xasprintf("some::long_scope::with_a_function<T%d, " ARGS
				  ", U%d>()",
				  i / 10, i % 10);

		short_names_add(&names, name);
	}
	short_names_choose(&names, SHORTEN_LONG, 1);
	for (str_id id = 1; id <= 1000; id++) {
		const struct span name = span_of(
			short_name(&names, strings_get(&names.whole, id).at));

		assert_in_range(text_width(name), 1, SHORT_NAME_LEAST_WIDTH);
		assert_non_null(strstr(name.at, CUT_MARK));
		assert_int_equal(strings_intern(&seen, name), id);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_keeps_what_fits_and_marks_the_rest),
		cmocka_unit_test(rivals_show_where_they_differ),
		cmocka_unit_test(many_rivals_stay_distinct_and_narrow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
