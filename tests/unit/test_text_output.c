#include "tests/support/check.h"

#include "base/duration.h"
#include "base/escape.h"
#include "base/utf8.h"

static void assert_escaped(void (*escape)(struct buffer *, const char *),
			   const char *text, const char *expected)
{
	SCOPED(buffer_clear) struct buffer out = { 0 };

	escape(&out, text);
	assert_string_equal(buffer_text(&out), expected);
}

TEST(terminal_gets_accents_but_no_controls)
{
	assert_escaped(escape_for_terminal, "caf\xc3\xa9 x", "caf\xc3\xa9 x");
	assert_escaped(escape_for_terminal, "\033[2J\t\x7f",
		       "\\x1b[2J\\x09\\x7f");
	assert_escaped(escape_for_terminal, "\xc2\x9b", "\\xc2\\x9b");
	assert_escaped(escape_for_terminal, "\xe2\x80\xa8", "\\xe2\\x80\\xa8");
	assert_escaped(escape_as_word, "a b", "a\\x20b");
}

TEST(bytes_that_are_not_utf8_are_spelt_out)
{
	assert_escaped(escape_to_utf8, "\n\xe9t\xff", "\n\\xe9t\\xff");
	assert_escaped(escape_to_utf8, "\xc0\x80\xed\xa0\x80",
		       "\\xc0\\x80\\xed\\xa0\\x80");
	assert_escaped(escape_to_utf8, "\xf0\x9f\x90\x9b\xe2\x82",
		       "\xf0\x9f\x90\x9b\\xe2\\x82");
}

TEST(wide_letters_take_two_columns_and_accents_none)
{
	const struct span text = span_of("a作業e\u0301z");

	assert_int_equal(text_width(text), 7);
	assert_true(span_is(text_head(text, 4), "a作"));
	assert_true(span_is(text_head(text, 6), "a作業e\u0301"));
	assert_true(span_is(text_tail(text, 5), "業e\u0301z"));
	assert_true(span_is(text_tail(text, 1), "z"));
}

TEST(csv_is_quoted_and_holds_no_formula)
{
	assert_escaped(escape_for_csv, "f(int, \"x\")",
		       "\"f(int, \"\"x\"\")\"");
	assert_escaped(escape_for_csv, "=1+1", "'=1+1");
	assert_escaped(escape_for_csv, " @cmd", "' @cmd");
	assert_escaped(escape_for_csv, "a;=1", "\"a;=1\"");
}

TEST(durations_are_read_in_each_form)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} good[] = { { "8", 8000 },	{ "8.2s", 8200 },
		     { "250ms", 250 },	{ "1m31s", 91000 },
		     { "1:31", 91000 }, { "1:02:03.5", 3723500 },
		     { "0m0,031s", 31 } };
	static const char *const bad[] = {
		"",	"s",	"-1",	  "1:",	     "1:75",
		"1s1m", "1m31", "8 days", "1:2:3:4", "99999999999h"
	};
	uint64_t ns = 0;

	for (size_t i = 0; i < ARRAY_LEN(good); i++) {
		assert_true(duration_parse(span_of(good[i].text), &ns));
		assert_int_equal(ns, good[i].ms * NS_PER_MS);
	}
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		assert_false(duration_parse(span_of(bad[i]), &ns));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terminal_gets_accents_but_no_controls),
		cmocka_unit_test(bytes_that_are_not_utf8_are_spelt_out),
		cmocka_unit_test(
			wide_letters_take_two_columns_and_accents_none),
		cmocka_unit_test(csv_is_quoted_and_holds_no_formula),
		cmocka_unit_test(durations_are_read_in_each_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
