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

// The wanted values are from SciPy 1.10: t.isf, and ttest_ind with `trim`.
TEST(far_tails_and_trimmed_means_agree_with_scipy)
{
	double values[] = { 412, 398, 455, 431, 407, 389, 502, 420, 415, 441,
			    468, 451, 439, 497, 610, 472, 455, 449, 481, 463 };
	const struct shift shift = spread_shift(values, 10, 10, 0);

	assert_close(shift.size, 44.625);
	assert_close(shift.size / shift.error, 3.933589);
	assert_close(student_p(3.933589, 14), 0.00149935);
	assert_close(student_t(1e-5, 2), 316.2254);
	assert_close(student_t(1e-5, 14), 6.706452);
	assert_close(student_t(1e-7, 31), 6.891400);
}

// A sum of twelve uniform numbers is close to normal.
static double roll(unsigned short *seed)
{
	double sum = -6;

	for (int i = 0; i < 12; i++)
		sum += erand48(seed);
	return sum;
}

// Of 4,000 intervals at 95%, how many miss a shift that is known. A set has a
// wild value now and then, if `wild` is not zero. The second set spreads
// `wider` times as much as the first.
static unsigned misses(size_t first, size_t second, double wild, double wider)
{
	unsigned short seed[] = { 1, 2, 3 };
	const double truth = 7;
	double values[64];
	unsigned missed = 0;

	for (int trial = 0; trial < 4000; trial++) {
		for (size_t i = 0; i < first + second; i++)
			values[i] = (i < first ? roll(seed)
					       : truth + wider * roll(seed)) +
				    (erand48(seed) < 0.03 ? wild : 0);

		const struct shift shift =
			spread_shift(values, first, second, 0);

		missed += student_p((shift.size - truth) / shift.error,
				    shift.freedom) < 0.05;
	}
	return missed;
}

// 5% is 200, with a standard deviation of 14. Sets that are tiny or of unequal
// size get the more cautious of two estimates, and so miss less often.
TEST(intervals_hold_a_known_shift_95_times_in_100)
{
	assert_in_range(misses(2, 2, 0, 1), 60, 240);
	assert_in_range(misses(10, 10, 0, 1), 160, 240);
	assert_in_range(misses(30, 30, 0, 1), 160, 240);
	assert_in_range(misses(1, 6, 0, 1), 160, 240);
	assert_in_range(misses(9, 3, 0, 1), 20, 240);
	assert_in_range(misses(10, 10, 50, 1), 100, 240);
}

TEST(a_noisy_set_has_only_its_own_degrees_of_freedom)
{
	assert_in_range(misses(20, 3, 0, 8), 100, 240);
	assert_in_range(misses(30, 6, 0, 8), 100, 280);
	assert_in_range(misses(4, 4, 0, 8), 100, 280);
}

// With 2.5 degrees of freedom, the true chance is 0.0726.
TEST(a_fraction_of_a_degree_of_freedom_counts)
{
	assert_in_range(10000 * student_p(3, 2.5), 726, 750);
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
		cmocka_unit_test(far_tails_and_trimmed_means_agree_with_scipy),
		cmocka_unit_test(intervals_hold_a_known_shift_95_times_in_100),
		cmocka_unit_test(
			a_noisy_set_has_only_its_own_degrees_of_freedom),
		cmocka_unit_test(a_fraction_of_a_degree_of_freedom_counts),
		cmocka_unit_test(one_wild_value_counts_as_its_neighbour),
		cmocka_unit_test(equal_values_still_have_the_least_spread),
		cmocka_unit_test(
			a_small_unsteady_set_is_not_vouched_for_by_a_large_steady_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
