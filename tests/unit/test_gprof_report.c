#include "base/file.h"
#include "tests/support/rows.h"

#define PERIOD "Each sample counts as 0.01 seconds.\n"
#define COLUMNS                                                 \
	"  %   cumulative   self              self     total\n" \
	" time   seconds   seconds    calls  ms/call  ms/call  name\n"
#define SIFT " 75.00      3.00     3.00       40    75.00    75.00  sift\n"
#define MAIN " 25.00      4.00     1.00                             main\n"
#define FLAT PERIOD COLUMNS SIFT MAIN
#define RULE "-----------------------------------------------\n"
#define GRANULARITY                                                        \
	"granularity: each sample hit covers 4 byte(s) for 0.25% of 4.00 " \
	"seconds\n"
#define MAIN_ENTRY                                   \
	"                     <spontaneous>\n"       \
	"[1] 100.0  1.00  3.00           main [1]\n" \
	"           3.00  0.00  40/40        sift [2]\n" RULE
#define SIFT_ENTRY                                       \
	"           3.00  0.00  40/40        main [1]\n" \
	"[2]  75.0  3.00  0.00  40       sift [2]\n" RULE
#define GRAPH GRANULARITY MAIN_ENTRY SIFT_ENTRY

static struct profile *fixture(const char *name)
{
	AUTO_FREE char *path = xasprintf("testdata/gprof-text/%s", name);
	SCOPED(buffer_clear) struct buffer text = { 0 };

	assert_true(file_read(path, &text));
	return profile_of(buffer_span(&text));
}

static void assert_is_the_plain_report(const char *text)
{
	READ(text);

	assert_int_equal(prof->runs.len, 2);
	assert_int_equal(prof->total.weight, 4 * NS_PER_SECOND);
	assert_int_equal(cost_in(prof, "sift").samples, 300);
	assert_int_equal(cost_in(prof, "sift").calls, 40);
	assert_int_equal(cost_in(prof, "main").samples, 100);
	assert_fact(prof, FACT_RATE_MILLIHZ, 100000);
	assert_fact(prof, FACT_REPORTED_SHARE, 10000);
	assert_false(has_fact(prof, FACT_BAD_LINES));
}

TEST(either_table_or_both_give_one_run)
{
	assert_is_the_plain_report(FLAT);
	assert_is_the_plain_report(GRAPH);
	assert_is_the_plain_report(FLAT GRAPH);
	assert_is_the_plain_report(GRAPH FLAT);
}

TEST(pasting_changes_nothing)
{
	assert_is_the_plain_report("// " PERIOD "// " COLUMNS "//" SIFT
				   "\n\n// " MAIN "Why?\n");
	assert_is_the_plain_report(PERIOD COLUMNS
				   "75.00\xc2\xa0 3.00 3.00 40 75.00 75.00\n"
				   "sift\t<---- here\n" MAIN);
	assert_is_the_plain_report(
		PERIOD "| % | cumulative | self | calls | name |\n|---|---|\n"
		       "| 75.00 | 3.00 | 3.00 | 40 | sift |\n"
		       "| 25.00 | 4.00 | 1.00 | | main |\n");
	assert_is_the_plain_report(FLAT "0.00 4.00 0.00 nan\n```\n1. Why?\n");
	assert_is_the_plain_report(FLAT "So the culprit is\n" SIFT GRAPH
					"and again\n" SIFT_ENTRY SIFT);
}

TEST(a_whole_report_may_stand_on_one_line)
{
	AUTO_FREE char *text = xstrdup("See " FLAT " % the percentage of the "
				       "time. Call graph " GRAPH "Any idea?");

	for (char *end; (end = strchr(text, '\n'));)
		*end = ' ';
	assert_is_the_plain_report(text);

	READ(text);
	assert_int_equal(cost_of_stack(prof, "main;sift").calls, 40);
}

TEST(translations_are_read_by_their_shape)
{
	assert_is_the_plain_report(
		"Her \xc3\xb6rnek 0.01 seconds say.\n % a b b c\n"
		" zaman seconds seconds d ms/e ms/e isim\n" SIFT MAIN);
	assert_is_the_plain_report(
		"boyu: her 4 bayt 4.00 saniyenin 0.25%'si\n" MAIN_ENTRY
		"3.00 0.00 40/40 main [1]\n"
		"[2] 75.0 3.00 0.00 40 sift <1. ciklus> [2]\n");
}

TEST(a_remark_on_seconds_is_no_period)
{
	READ("It took 4.00 seconds.\n" COLUMNS SIFT MAIN);

	assert_false(has_fact(prof, FACT_RATE_MILLIHZ));
	assert_true(first_context(prof)->uncounted);
	assert_int_equal(prof->total.samples, 0);
	assert_int_equal(prof->total.weight, 4 * NS_PER_SECOND);
}

TEST(a_coarse_granularity_gives_no_rate)
{
	READ("granularity: each sample hit covers 4 byte(s) for 0.01% of "
	     "100.00 "
	     "seconds\n" COLUMNS "100.0 100.00 100.00 main [1]\n");

	assert_false(has_fact(prof, FACT_RATE_MILLIHZ));
}

TEST(each_report_of_a_file_is_a_run)
{
	READ(FLAT GRAPH FLAT PERIOD COLUMNS "100.00 9.00 9.00 sift\n" GRAPH);

	assert_int_equal(prof->runs.len - 1, 4);
	assert_int_equal(prof->total.samples, 400 + 400 + 900 + 400);
}

TEST(arcs_are_counted_once_in_cycles_too)
{
	AUTO(profile_free) struct profile *prof = fixture("cycle.txt");

	assert_int_equal(cost_of_stack(prof, "main;ask_left").calls, 3);
	assert_int_equal(cost_of_stack(prof, "ask_right;ask_left").calls, 897);
	assert_int_equal(cost_of_stack(prof, "descend;descend").calls, 1354001);
	assert_int_equal(prof->total.calls, 900 + 900 + 11883006 + 8 + 1354001);
}

TEST(calls_beyond_the_arcs_have_no_caller)
{
	READ(FLAT GRANULARITY "[1] 100.0 1.00 3.00 main [1]\n"
			      "3.00 0.00 30/40 sift [25670]\n");

	assert_int_equal(cost_of_stack(prof, "main;sift").calls, 30);
	assert_int_equal(cost_of_stack(prof, "sift").calls, 10);
}

TEST(namesakes_keep_their_own_callers)
{
	READ(PERIOD COLUMNS "75.00 3.00 3.00 7 1.00 1.00 get\n"
			    "25.00 4.00 1.00 9 1.00 1.00 get\n" GRANULARITY
			    "1.00 3.00 9/9 main [3]\n"
			    "[1] 100.0 1.00 3.00 9 get [1]\n"
			    "3.00 0.00 7/7 get [2]\n" RULE
			    "3.00 0.00 7/7 get [1]\n"
			    "[2] 75.0 3.00 0.00 7 get [2]\n");

	assert_int_equal(cost_of_stack(prof, "get").samples, 300);
	assert_int_equal(cost_of_stack(prof, "main;get#2").calls, 9);
	assert_int_equal(cost_of_stack(prof, "get#2;get").calls, 7);
	assert_int_equal(prof->total.calls, 16);
}

TEST(clones_and_lines_fold_into_their_function)
{
	READ(PERIOD COLUMNS "50.00 2.00 2.00 f.part.0 (a b.c:12 @ 11e6)\n"
			    "25.00 3.00 1.00 f (a b.c:13 @ 11f0)\n"
			    "25.00 4.00 1.00 f (a b.c:13 @ 11f8)\n");
	const struct frame *frame = stack_frame(prof, prof->rows.at[0].stack);

	assert_int_equal(cost_of_stack(prof, "f").samples, 400);
	assert_string_equal(profile_text(prof, frame->symbol), "f.part.0");
	assert_string_equal(profile_text(prof, frame->file), "a b.c");
	assert_int_equal(frame->line, 12);
}

TEST(percentages_recover_what_rounded_times_lose)
{
	READ("Each sample counts as 0.001 seconds.\n" COLUMNS
	     "99.60 1.00 1.00 sift\n0.30 1.00 0.00 stir\n0.10 1.00 0.00 "
	     "main\n");

	assert_int_equal(cost_in(prof, "sift").samples, 996);
	assert_int_equal(cost_in(prof, "stir").samples, 3);
	assert_int_equal(cost_in(prof, "main").samples, 1);
}

TEST(half_samples_do_not_inflate_the_total)
{
	READ(PERIOD COLUMNS "98.00 0.98 0.98 sift\n0.50 0.99 0.01 a\n"
			    "0.50 0.99 0.01 b\n0.50 1.00 0.01 c\n"
			    "0.50 1.00 0.01 d\n");

	assert_int_equal(cost_in(prof, "a").weight, 5 * NS_PER_MS);
	assert_int_equal(prof->total.weight, NS_PER_SECOND);
	assert_int_equal(prof->total.samples, 100);
}

TEST(the_cumulative_column_shows_half_samples_that_percentages_hide)
{
	READ(PERIOD COLUMNS "100.00 900.00 900.00 sift\n0.00 900.01 0.01 a\n"
			    "0.00 900.01 0.01 b\n0.00 900.02 0.01 c\n"
			    "0.00 900.02 0.01 d\n0.00 900.02 0.00 e\n");

	assert_in_range(prof->total.weight / NS_PER_MS, 900010, 900030);
	assert_int_equal(cost_in(prof, "e").weight, 0);
}

TEST(cycles_are_no_seconds)
{
	READ("    cumulative self cycles cycles\n"
	     "% cycles cycles calls /call /call name\n (K) (K) (K) (K)\n" SIFT
		     MAIN);

	assert_first_event(prof, "cycles/count");
	assert_int_equal(prof->total.weight, 4000);
	assert_false(has_fact(prof, FACT_BAD_LINES));
}

TEST(a_stated_period_counts_samples_of_any_unit)
{
	READ("Each sample counts as 1e+03 cycles.\n"
	     "time cycles cycles calls Kc/call Kc/call name\n"
	     "100.00 7000.00 7000.00 main\n");

	assert_int_equal(prof->total.samples, 7);
	assert_int_equal(prof->total.weight, 7000);
}

TEST(unreadable_rows_are_counted)
{
	READ(PERIOD COLUMNS SIFT "garbled\n 1x.00 3.5\n" MAIN "The legend.\n");

	assert_fact(prof, FACT_BAD_LINES, 2);
	assert_fact(prof, FACT_FIRST_BAD_LINE, 5);
}

TEST(a_cut_row_is_noticed)
{
	READ(PERIOD COLUMNS SIFT " 25.00      4.00     1.0");

	assert_int_equal(prof->total.samples, 300);
	assert_fact(prof, FACT_REPORTED_SHARE, 7500);
	assert_true(has_fact(prof, FACT_TRUNCATED_AT));
}

TEST(a_whole_table_may_fall_a_little_short)
{
	READ(PERIOD COLUMNS
	     "99.00 3.96 3.96 sift\n0.00 3.96 0.00 1 0.00 0.00 f\n");

	assert_int_equal(first_fact(prof, FACT_REPORTED_SHARE) +
				 first_fact(prof, FACT_REPORTED_ROUNDING),
			 10000);
}

TEST(numbers_in_prose_are_no_report)
{
	assert_error(
		error_from(span_of("load average: 0.52 0.58 0.59 today\n")),
		"not a profile");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(either_table_or_both_give_one_run),
		cmocka_unit_test(pasting_changes_nothing),
		cmocka_unit_test(a_whole_report_may_stand_on_one_line),
		cmocka_unit_test(translations_are_read_by_their_shape),
		cmocka_unit_test(a_remark_on_seconds_is_no_period),
		cmocka_unit_test(a_coarse_granularity_gives_no_rate),
		cmocka_unit_test(each_report_of_a_file_is_a_run),
		cmocka_unit_test(arcs_are_counted_once_in_cycles_too),
		cmocka_unit_test(calls_beyond_the_arcs_have_no_caller),
		cmocka_unit_test(namesakes_keep_their_own_callers),
		cmocka_unit_test(clones_and_lines_fold_into_their_function),
		cmocka_unit_test(percentages_recover_what_rounded_times_lose),
		cmocka_unit_test(half_samples_do_not_inflate_the_total),
		cmocka_unit_test(
			the_cumulative_column_shows_half_samples_that_percentages_hide),
		cmocka_unit_test(cycles_are_no_seconds),
		cmocka_unit_test(a_stated_period_counts_samples_of_any_unit),
		cmocka_unit_test(unreadable_rows_are_counted),
		cmocka_unit_test(a_cut_row_is_noticed),
		cmocka_unit_test(a_whole_table_may_fall_a_little_short),
		cmocka_unit_test(numbers_in_prose_are_no_report),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
