#include "tests/support/rows.h"

#include "writers/samples/write.h"

#define HEAD "# profkit-samples 1\n"

static char *text_of(const struct profile *prof)
{
	char *text = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&text, &len);

	samples_write(prof, out);
	assert_int_equal(fclose(out), 0);
	return text;
}

TEST(nine_fields_make_a_row)
{
	READ("3 - - cpu,ns,1000 - - - - parse\n2\t5\t0\tcpu,ns - - - - emit\n");

	assert_int_equal(cost_in(prof, "parse").weight, 3000);
	assert_int_equal(cost_in(prof, "emit").weight, 5);
	assert_first_event(prof, "cpu/ns");
}

TEST(function_field_has_the_say_over_the_stack)
{
	READ("1 1 0 - - - - - renamed - - main;old\n");

	assert_int_equal(cost_of_stack(prof, "main;renamed").samples, 1);
}

TEST(row_with_calls_and_samples_has_both_on_its_whole_stack)
{
	READ("2 2 9 - - - - - f - - main;g;f\n");

	assert_int_equal(cost_of_stack(prof, "main;g;f").samples, 2);
	assert_int_equal(cost_of_stack(prof, "main;g;f").calls, 9);
}

TEST(escapes_give_any_name_and_a_lone_percent_is_itself)
{
	READ("1 1 0 - - - - - a%20b%3Bc\n1 1 0 - - - - - operator%\n1 1 0 - - "
	     "- - - %2D\n");
	AUTO_FREE char *text = text_of(prof);

	assert_int_equal(cost_in(prof, "a b;c").samples, 1);
	assert_int_equal(cost_in(prof, "operator%").samples, 1);
	assert_int_equal(cost_in(prof, "-").samples, 1);
	assert_non_null(strstr(text, "\toperator%25\t"));
	assert_non_null(strstr(text, "\t%2D\t"));
}

TEST(every_field_is_written_as_it_was_read)
{
	static const char row[] =
		"4\t40\t0\twall,ns,10\tblocked\tr\tt:1\t500\tleaf\tlibc.so\tb."
		"h:9\tmain;f;leaf\t"
		"file,/p%20q,ab12,0,0,7@1f;file,/libc.so,-@2e/"
		"4.3;^\t-\tcut:no-cfi\tread\t"
		"3,a.c,=,p%20q;7,b.c,,libc.so,b.c,f.cold;9,b.h,b.c,,-,-\t"
		"a%3Db=c%2Cd,process=p:1,route=/a%20b=c\t40\t700\n";
	READ(row);
	AUTO_FREE char *text = text_of(prof);
	const struct location *leaf =
		stack_location(prof, prof->rows.at[0].stack);

	assert_non_null(strstr(text, row));
	assert_int_equal(leaf->kind, LOCATION_SHARED);
	assert_int_equal(leaf->addr, 0x2e);
	assert_int_not_equal(prof->frames.at[leaf->frame].outer, 0);
}

TEST(equal_rows_merge_and_their_order_does_not_show)
{
	AUTO(profile_free)
	struct profile *one = profile_of_text(
		"1 1 0 - - r - - a\n2 2 0 - - r - - b\n1 1 0 - - r - - a\n");
	AUTO(profile_free)
	struct profile *other =
		profile_of_text("2 2 0 - - r - - b\n2 2 0 - - r - - a\n");
	AUTO_FREE char *first = text_of(one);
	AUTO_FREE char *second = text_of(other);

	assert_string_equal(strstr(first, "# fields"),
			    strstr(second, "# fields"));
}

TEST(totals_tell_missing_rows_from_repeated_ones)
{
	READ(HEAD "# event a,count samples=5 weight=5\n# event b,count "
		  "samples=1 weight=1\n"
		  "2 2 0 a - - - - f\n3 3 0 b - - - - f\n");

	assert_int_equal(prof->events.at[1].missing.samples, 3);
	assert_int_equal(prof->events.at[2].surplus.samples, 2);
}

TEST(amounts_on_several_run_lines_add_up)
{
	READ(HEAD "# run r wall_ns=5 unfinished=1\n1 1 0 - - r - - f\n# run r "
		  "wall_ns=7 unfinished=0\n");

	assert_fact(prof, FACT_WALL_NS, 12);
	assert_fact(prof, FACT_UNFINISHED, 0);
}

TEST(what_a_later_version_adds_is_passed_over)
{
	READ("# profkit-samples 7\n# run r colour=blue\n# novelty x y=z\n"
	     "1 1 0 - - r - - f - - f - - cut:new-cause - 0 - - - - more "
	     "fields\n");

	assert_int_equal(cost_in(prof, "f").samples, 1);
	assert_int_equal(first_context(prof)->unwind, UNWIND_CUT);
	assert_false(has_fact(prof, FACT_BAD_LINES));
}

TEST(title_is_passed_over_but_a_broken_row_is_counted)
{
	READ("Last night's run\n\n1 1 0 - - - - - f\n1 1 0 - asleep - - - f\n1 "
	     "1 0 - - - - - f - - f zz\n");

	assert_int_equal(prof->total.samples, 1);
	assert_fact(prof, FACT_BAD_LINES, 2);
	assert_fact(prof, FACT_FIRST_BAD_LINE, 4);
}

TEST(row_cut_in_its_stack_is_dropped_and_noted)
{
	READ(HEAD "1 1 0 - - - - - f - - f - - - - 0\n1 1 0 - - - - - g - - "
		  "main;lo");

	assert_int_equal(prof->total.samples, 1);
	assert_true(has_fact(prof, FACT_TRUNCATED_AT));
}

TEST(whole_last_row_needs_no_line_end)
{
	READ(HEAD "1 1 0 - - - - - f - - f - - - - 0");

	assert_int_equal(prof->total.samples, 1);
	assert_false(has_fact(prof, FACT_TRUNCATED_AT));
}

TEST(stream_with_no_readable_row_is_refused)
{
	assert_error(error_from(span_of(HEAD "1 2 3\n")), "line 2");
}

TEST(rows_with_the_same_callers_inherit_the_same_parts)
{
	READ("1 1 0 - - - - - - - - main;f file,p,-@1;2 - - - 1,a.c,,p,a.c;2\n"
	     "10 10 0 - - - - - - - - main;g;h file,p,-@1;3;^ - - - "
	     "1,a.c,,p,a.c;3;4\n");
	const struct location *leaf =
		stack_location(prof, prof->rows.at[1].stack);
	const struct frame *frame = &prof->frames.at[leaf->frame];

	assert_int_equal(prof->stacks.at[prof->rows.at[1].stack].caller,
			 prof->stacks.at[prof->rows.at[0].stack].caller);
	assert_int_equal(leaf->module, 1);
	assert_int_equal(frame->line, 4);
	assert_string_equal(profile_text(prof, frame->file), "a.c");
	assert_string_equal(
		function_name(prof, prof->frames.at[frame->outer].function),
		"g");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nine_fields_make_a_row),
		cmocka_unit_test(function_field_has_the_say_over_the_stack),
		cmocka_unit_test(
			row_with_calls_and_samples_has_both_on_its_whole_stack),
		cmocka_unit_test(
			escapes_give_any_name_and_a_lone_percent_is_itself),
		cmocka_unit_test(every_field_is_written_as_it_was_read),
		cmocka_unit_test(
			equal_rows_merge_and_their_order_does_not_show),
		cmocka_unit_test(totals_tell_missing_rows_from_repeated_ones),
		cmocka_unit_test(amounts_on_several_run_lines_add_up),
		cmocka_unit_test(what_a_later_version_adds_is_passed_over),
		cmocka_unit_test(
			title_is_passed_over_but_a_broken_row_is_counted),
		cmocka_unit_test(row_cut_in_its_stack_is_dropped_and_noted),
		cmocka_unit_test(whole_last_row_needs_no_line_end),
		cmocka_unit_test(stream_with_no_readable_row_is_refused),
		cmocka_unit_test(
			rows_with_the_same_callers_inherit_the_same_parts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
