#include "tests/support/rows.h"

TEST(whole_counts_are_taken_for_samples)
{
	READ("main;f.isra.0 7\nmain;f\t2.0\nmain;g 1e+01\n");

	assert_int_equal(cost_of_stack(prof, "main;f").samples, 9);
	assert_int_equal(prof->total.weight, 19);
	assert_fact(prof, FACT_COUNTS_ASSUMED, 1);
	assert_int_equal(first_context(prof)->unwind, UNWIND_UNJUDGED);
}

TEST(one_fraction_scales_the_whole_file)
{
	READ("main;f 7\nmain;g 0.25\n");

	assert_first_event(prof, "samples/millionths");
	assert_true(first_context(prof)->uncounted);
	assert_int_equal(cost_in(prof, "f").weight, 7000000);
	assert_int_equal(cost_in(prof, "g").weight, 250000);
}

TEST(semicolons_in_rust_and_java_names_split_nothing)
{
	READ("main;<[u8; 16]>::f 1\nmain;LMill;::run 2\n#<Mill>;[[I;g 4\n");

	assert_int_equal(cost_in(prof, "<[u8; 16]>::f").samples, 1);
	assert_int_equal(cost_in(prof, "LMill;::run").samples, 2);
	assert_int_equal(cost_in(prof, "g").samples, 4);
}

TEST(a_title_is_no_stack)
{
	READ("Mill, by night\n\nmain 5\nmain;f 7\n");

	assert_int_equal(prof->total.samples, 12);
	assert_false(has_fact(prof, FACT_BAD_LINES));
}

TEST(doubtful_lines_are_counted_not_read)
{
	READ("Profile of run 2\n\nmain;f 7\nmain;g 1,234\nmain;f 1\nmain;h "
	     "-1\n");

	assert_int_equal(prof->total.samples, 8);
	assert_fact(prof, FACT_BAD_LINES, 3);
	assert_fact(prof, FACT_FIRST_BAD_LINE, 1);
}

TEST(a_title_that_ends_in_a_number_is_reported_not_counted)
{
	static const struct {
		const char *text;
		uint64_t samples;
	} cases[] = {
		{ "Profile 2026\n\nmain;f 7\n", 7 },
		{ "Profile of build 2041\nmain;f 7\n", 7 },
		{ "Main 5\n\nMain;f 7\n", 12 },
		{ "Idle 5\nmain;f 7\n", 12 },
		{ "idle 5\n\nmain;f 7\n", 12 },
		{ "Web Content 5\nWeb Content;f 7\n", 12 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		READ(cases[i].text);

		assert_int_equal(prof->total.samples, cases[i].samples);
		assert_int_equal(has_fact(prof, FACT_BAD_LINES),
				 cases[i].samples == 7);
	}
}

TEST(a_last_line_without_its_count_was_cut)
{
	READ("main;f 7\nmain;g");

	assert_fact(prof, FACT_TRUNCATED_AT, 15);
}

TEST(two_counts_a_line_point_to_diff)
{
	assert_error(error_from(span_of("main;f 7 8\nmain;g 0 1\n")),
		     "two counts");
}

TEST(a_prefix_on_every_line_is_named)
{
	static const char *const texts[] = {
		"2026-01-02T03:04:05Z main;f 7\n2026-01-02T03:04:06Z main 1\n",
		"2026-01-02T03:04:05.6Z f;g 7\n2026-01-02T03:04:05.7Z f 1\n",
		"[03:04:05] main;f 7\n[03:04:06] main;g 1\n",
		"     1\tmain;f 7\n     2\tmain;g 1\n",
		"> main;f 7\n> main;g 1\n",
	};

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		assert_error(error_from(span_of(texts[i])),
			     "every line starts with");
}

TEST(a_root_may_start_with_a_number)
{
	READ("12 worker;f 7\n13 worker;f 1\n");

	assert_int_equal(cost_in(prof, "f").samples, 8);
}

TEST(lists_of_numbers_and_sentences_are_refused)
{
	assert_error(error_from(span_of("1 2\n3 4\n")), "not a profile");
	assert_error(error_from(span_of("See you at 5\n")), "not a profile");
}

TEST(a_count_without_a_stack_is_kept)
{
	READ(" 300\nmain;f 60\n 40\n");

	assert_int_equal(cost_in(prof, UNKNOWN_NAME).samples, 340);
	assert_false(has_fact(prof, FACT_BAD_LINES));
}

TEST(sums_of_one_period_give_their_samples)
{
	READ("main;f 1500000\nmain;g 750000\nmain;h 250000\n");

	assert_int_equal(cost_in(prof, "f").samples, 6);
	assert_int_equal(cost_in(prof, "f").weight, 1500000);
	assert_false(has_fact(prof, FACT_COUNTS_ASSUMED));
}

TEST(sums_of_uneven_periods_are_uncounted)
{
	READ("perf;exec 1\nmain;f 1500013\nmain;g 750007\n");

	assert_true(first_context(prof)->uncounted);
	assert_int_equal(prof->total.weight, 2250021);
}

TEST(one_large_count_among_small_ones_is_samples)
{
	READ("main;f 1500013\nmain;g 3\n");

	assert_int_equal(prof->total.samples, 1500016);
}

TEST(tiers_of_a_method_are_one_function)
{
	READ("a;App.hot_[j] 1\na;App.hot_[i] 2\na;App.hot_[0] 4\n"
	     "a;JS:*f a.js:1:2 1\na;LazyCompile:~f a.js:1:2 2\n"
	     "a;^f a.js:1:2 4\na;JS:+'f a.js:1:2 8\n"
	     "a;JS:o*f a.js:1:2 16\na;JS:open a.js:5:2 1\n"
	     "a;A::B()[QuickJitted] 1\na;A::B()[OptimizedTier1] 2\n"
	     "a;~Mill 1\na;JS::Call 2\na;read_[k] 4\n");

	assert_int_equal(cost_in(prof, "App.hot").samples, 7);
	assert_int_equal(cost_in(prof, "f a.js:1:2").samples, 31);
	assert_int_equal(cost_in(prof, "open a.js:5:2").samples, 1);
	assert_int_equal(cost_in(prof, "A::B()").samples, 3);
	assert_int_equal(cost_in(prof, "~Mill").samples, 1);
	assert_int_equal(cost_in(prof, "JS::Call").samples, 2);
	assert_int_equal(cost_in(prof, "read_[k]").samples, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_counts_are_taken_for_samples),
		cmocka_unit_test(one_fraction_scales_the_whole_file),
		cmocka_unit_test(
			semicolons_in_rust_and_java_names_split_nothing),
		cmocka_unit_test(a_title_is_no_stack),
		cmocka_unit_test(doubtful_lines_are_counted_not_read),
		cmocka_unit_test(
			a_title_that_ends_in_a_number_is_reported_not_counted),
		cmocka_unit_test(a_last_line_without_its_count_was_cut),
		cmocka_unit_test(two_counts_a_line_point_to_diff),
		cmocka_unit_test(a_prefix_on_every_line_is_named),
		cmocka_unit_test(a_root_may_start_with_a_number),
		cmocka_unit_test(lists_of_numbers_and_sentences_are_refused),
		cmocka_unit_test(a_count_without_a_stack_is_kept),
		cmocka_unit_test(sums_of_one_period_give_their_samples),
		cmocka_unit_test(sums_of_uneven_periods_are_uncounted),
		cmocka_unit_test(one_large_count_among_small_ones_is_samples),
		cmocka_unit_test(tiers_of_a_method_are_one_function),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
