// Rows that cover a stretch of time. The time step is 100 here.
#include "model/spans.h"
#include "tests/support/rows.h"

#define STEP 100

static struct profile *new_profile(void)
{
	return profile_new((struct detail){ .time_step_ns = STEP });
}

// A sample for each ten nanoseconds.
static void add_wait(struct profile *prof, uint64_t from_ns, uint64_t until_ns)
{
	const uint64_t ns = until_ns - from_ns;

	profile_add_span(
		prof,
		&(struct row){ .time_ns = from_ns,
			       .stack = profile_no_stack(prof),
			       .cost = { .samples = ns / 10, .weight = ns } },
		ns);
}

static void assert_row(const struct profile *prof, size_t index,
		       uint64_t time_ns, uint64_t span_ns, uint64_t weight)
{
	const struct row *row = &prof->rows.at[index];

	assert_int_equal(row->time_ns, time_ns);
	assert_int_equal(row_span_ns(prof, row), span_ns);
	assert_int_equal(row->cost.weight, weight);
}

TEST(long_wait_is_one_row_between_its_two_ends)
{
	AUTO(profile_free) struct profile *prof = new_profile();

	add_wait(prof, 130, 5020);
	assert_int_equal(prof->rows.len, 3);
	assert_row(prof, 0, 100, 0, 70);
	assert_row(prof, 1, 200, 4800, 4800);
	assert_row(prof, 2, 5000, 0, 20);
	assert_int_equal(prof->total.samples, 489);
}

TEST(steps_of_a_wait_tell_no_more_than_its_one_sample)
{
	AUTO(profile_free) struct profile *prof = new_profile();

	add_wait(prof, 97, 109);
	assert_int_equal(prof->rows.len, 2);
	assert_int_equal(prof->total.samples, 1);
	assert_int_equal(prof->total.squares, 12 * 12);
}

TEST(range_takes_its_part_of_a_span)
{
	AUTO(profile_free) struct profile *prof = new_profile();

	add_wait(prof, 200, 1200);

	const struct row *row = &prof->rows.at[0];

	assert_int_equal(row_cost_between(prof, row, 0, 200).weight, 0);
	assert_int_equal(row_cost_between(prof, row, 0, 450).weight, 250);
	assert_int_equal(row_cost_between(prof, row, 450, 700).samples, 25);
	assert_int_equal(row_cost_between(prof, row, 700, UINT64_MAX).weight,
			 500);
	assert_int_equal(row_cost_between(prof, row, 1200, 1300).weight, 0);
}

static void add_part(void *prof, const struct row *part)
{
	profile_add(prof, part);
}

TEST(steps_of_a_span_add_up_to_it)
{
	AUTO(profile_free) struct profile *prof = new_profile();

	add_wait(prof, 200, 1200);

	AUTO_TABLE row_table rows = profile_take_rows(prof);

	row_divide(prof, &rows.at[0], 500, add_part, prof);
	assert_int_equal(prof->rows.len, 3);
	assert_row(prof, 0, 0, 0, 300);
	assert_row(prof, 1, 500, 0, 500);
	assert_row(prof, 2, 1000, 0, 200);
	assert_int_equal(prof->total.samples, 100);
}

TEST(only_adjacent_pieces_are_joined)
{
	AUTO(profile_free) struct profile *prof = new_profile();

	add_wait(prof, 300, 700);
	add_wait(prof, 800, 900);
	add_wait(prof, 100, 300);
	profile_join_spans(prof);
	assert_int_equal(prof->rows.len, 2);
	assert_row(prof, 0, 100, 600, 600);
	assert_row(prof, 1, 800, 100, 100);
}

TEST(span_is_read_and_too_many_steps_are_refused)
{
	READ("1 5 0 wall,ns blocked r t:1 0 f - - - - - - - - - "
	     "4000000000000000000\n");

	assert_row(prof, 0, 0, 4000000000000000000, 5);
	assert_true(spans_can_divide(prof, UINT64_MAX / 1000));
	assert_false(spans_can_divide(prof, NS_PER_SECOND));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(long_wait_is_one_row_between_its_two_ends),
		cmocka_unit_test(
			steps_of_a_wait_tell_no_more_than_its_one_sample),
		cmocka_unit_test(range_takes_its_part_of_a_span),
		cmocka_unit_test(steps_of_a_span_add_up_to_it),
		cmocka_unit_test(only_adjacent_pieces_are_joined),
		cmocka_unit_test(span_is_read_and_too_many_steps_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
