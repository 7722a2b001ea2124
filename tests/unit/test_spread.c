#include "tests/support/check.h"

#include <math.h>

#include "analysis/diff/spread.h"

#define assert_close(got, wanted) assert_true(fabs((got) / (wanted)-1) < 2e-4)

TEST(students_t_agrees_with_the_printed_tables)
{
	assert_close(student_t(0.05, 1), 12.706);
	assert_close(student_t(0.05, 2), 4.303);
	assert_close(student_t(0.01, 5), 4.032);
	assert_close(student_t(0.001, 14), 4.140);
	assert_close(student_t(0.2, 29), 1.3114);
	assert_close(student_t(0.05, INFINITY), 1.960);
	assert_close(student_p(-2.2281, 10), 0.05);
	assert_close(student_p(0, 3), 1);
}

TEST(small_sets_get_the_usual_test)
{
	double values[] = { 3, 1, 2, 7, 5, 6 };
	const struct shift shift = spread_shift(values, 3, 3, 0);

	assert_close(shift.size, 4);
	assert_close(shift.error, sqrt(2.0 / 3));
	assert_close(shift.freedom, 4);
}

TEST(one_wild_value_counts_as_its_neighbour)
{
	double values[] = { 1, 2, 3, 4, 5, 1e9, 11, 12, 13, 14, 15, 16 };
	const struct shift shift = spread_shift(values, 6, 6, 0);

	assert_close(shift.size, 10);
	// Each set becomes 2 2 3 4 5 5, whose squared deviations are 9.5.
	assert_close(shift.error, sqrt(2 * 9.5 / 3 / 4));
	assert_close(shift.freedom, 6);
}

TEST(equal_values_still_have_the_least_spread)
{
	double values[] = { 1, 1, 2, 2 };

	assert_close(spread_shift(values, 2, 2, 0.5).error, 0.5);
}

TEST(a_small_unsteady_set_is_not_vouched_for_by_a_large_steady_one)
{
	double values[] = { 5, 5, 5, 5, 5, 0, 20 };

	assert_close(spread_shift(values, 5, 2, 0).error, 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(students_t_agrees_with_the_printed_tables),
		cmocka_unit_test(small_sets_get_the_usual_test),
		cmocka_unit_test(one_wild_value_counts_as_its_neighbour),
		cmocka_unit_test(equal_values_still_have_the_least_spread),
		cmocka_unit_test(
			a_small_unsteady_set_is_not_vouched_for_by_a_large_steady_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
