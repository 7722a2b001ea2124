#include "tests/support/check.h"

#include <math.h>

#include "analysis/diff/significance.h"

static double fisher(double a, double of_a, double b, double of_b)
{
	return p_same_share((struct proportion){ a, of_a },
			    (struct proportion){ b, of_b });
}

static double poisson(double a, double each_a, double b, double each_b)
{
	return p_same_amount((struct noisy_amount){ a, each_a },
			     (struct noisy_amount){ b, each_b });
}

#define assert_close(got, wanted) assert_true(fabs((got) / (wanted)-1) < 1e-9)

TEST(small_tables_get_their_exact_chance)
{
	// Of the 70 ways to pick 4 of 8, one is as lopsided as 4:0, and 16 more
	// as 3:1.
	assert_close(fisher(4, 4, 0, 4), 2.0 / 70);
	assert_close(fisher(1, 4, 3, 4), 2 * 17.0 / 70);
	assert_close(fisher(50, 100, 50, 100), 1);
	assert_close(fisher(100, 100, 7, 7), 1);
	assert_close(poisson(0, 1, 10, 1), 2.0 / 1024);
	assert_close(poisson(1, 1, 9, 1), 2 * 11.0 / 1024);
}

TEST(one_sample_against_a_huge_profile_is_not_overrated)
{
	assert_close(fisher(1, 100, 0, 99900), 2 * 0.001);
	assert_close(fisher(0, 99900, 1, 100), 2 * 0.001);
}

TEST(a_faster_clock_is_no_change)
{
	assert_close(poisson(100, 10, 1000, 1), 1);
	assert_true(poisson(100, 10, 100, 1) < 1e-20);
}

TEST(the_normal_curve_takes_over_smoothly_and_any_size_is_quick)
{
	// Two standard deviations, on each side of the switch.
	assert_true(fabs(poisson(19602, 1, 19998, 1) - 0.047) < 0.001);
	assert_true(fabs(poisson(20200, 1, 20604, 1) - 0.046) < 0.001);
	assert_true(fisher(4e18, 9e18, 5e18, 9e18) < 1e-100);
	assert_close(fisher(9e18, 9e18, 9e18, 9e18), 1);
	assert_true(fisher(3, 9e18, 4, 9e18) > 0.9);
	assert_true(poisson(1, 9e18, 9e18, 1) > 0.5);
}

TEST(holm_multiplies_by_the_tests_still_open)
{
	double p[] = { 0.04, 0.01, 0.011, 0.9 };

	p_allow_for_many(p, ARRAY_LEN(p));
	assert_close(p[1], 0.04);
	assert_close(p[2], 0.04);
	assert_close(p[0], 0.08);
	assert_close(p[3], 0.9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_tables_get_their_exact_chance),
		cmocka_unit_test(
			one_sample_against_a_huge_profile_is_not_overrated),
		cmocka_unit_test(a_faster_clock_is_no_change),
		cmocka_unit_test(
			the_normal_curve_takes_over_smoothly_and_any_size_is_quick),
		cmocka_unit_test(holm_multiplies_by_the_tests_still_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
