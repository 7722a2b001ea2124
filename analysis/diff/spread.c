#include "analysis/diff/spread.h"

#include <math.h>

#include "base/base.h"

enum {
	FEWEST_TO_TRIM = 6,
	VALUES_PER_TRIMMED = 10,
	// More degrees of freedom change next to nothing.
	MOST_FREEDOM = 200,
	HALVINGS = 40,
};

size_t spread_trimmed(size_t count, size_t other_count)
{
	if (MIN(count, other_count) < FEWEST_TO_TRIM)
		return 0;
	return (count + VALUES_PER_TRIMMED / 2) / VALUES_PER_TRIMMED;
}

struct moments {
	// How many values are left after trimming, and their mean.
	double kept, mean;
	// The squared deviations, with the trimmed values moved in to the next.
	double squares;
};

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static struct moments moments_of(double *values, size_t count, size_t trimmed,
				 double least_deviation)
{
	struct moments set = { .kept = (double)(count - 2 * trimmed) };
	double centre = 0;

	qsort(values, count, sizeof(*values), by_value);
	for (size_t i = 0; i < trimmed; i++) {
		values[i] = values[trimmed];
		values[count - 1 - i] = values[count - 1 - trimmed];
	}
	for (size_t i = 0; i < count; i++) {
		centre += values[i] / (double)count;
		if (i >= trimmed && i + trimmed < count)
			set.mean += values[i] / set.kept;
	}
	for (size_t i = 0; i < count; i++)
		set.squares += (values[i] - centre) * (values[i] - centre);
	set.squares = fmax(set.squares,
			   (set.kept - 1) * least_deviation * least_deviation);
	return set;
}

static double variance_of_mean(const struct moments *set)
{
	return set->kept > 1 ? set->squares / (set->kept - 1) / set->kept : 0;
}

// Welch and Satterthwaite's degrees of freedom, for two sets whose means have
// these variances.
static double welch_freedom(const struct moments *a, double of_a,
			    const struct moments *b, double of_b)
{
	return pow(of_a + of_b, 2) /
	       (of_a * of_a / (a->kept - 1) + of_b * of_b / (b->kept - 1));
}

// The sets' own spreads give one number, and equal spreads another. The smaller
// holds, or a set that looks steady by luck would borrow the other's freedom.
// A single value has no spread of its own, and must borrow.
static double freedom_of(const struct moments *a, const struct moments *b)
{
	if (MIN(a->kept, b->kept) < 2 || a->squares + b->squares <= 0)
		return a->kept + b->kept - 2;
	return fmin(
		welch_freedom(a, variance_of_mean(a), b, variance_of_mean(b)),
		welch_freedom(a, 1 / a->kept, b, 1 / b->kept));
}

// A small set may look steady by luck, which pooling guards against. It may
// also really be the less steady, which Welch's error does. The greater holds.
struct shift spread_shift(double *values, size_t first, size_t second,
			  double least_deviation)
{
	const struct moments a = moments_of(
		values, first, spread_trimmed(first, second), least_deviation);
	const struct moments b =
		moments_of(values + first, second,
			   spread_trimmed(second, first), least_deviation);
	const double pooled = (a.squares + b.squares) / (a.kept + b.kept - 2) *
			      (1 / a.kept + 1 / b.kept);
	const double welch = variance_of_mean(&a) + variance_of_mean(&b);

	return (struct shift){ a.mean, b.mean - a.mean,
			       sqrt(fmax(pooled, welch)), freedom_of(&a, &b) };
}

struct shift spread_foresee(struct shift shift, size_t first, size_t second,
			    size_t count)
{
	shift.error *= sqrt(2 / (double)count /
			    (1 / (double)first + 1 / (double)second));
	shift.freedom =
		(double)(2 * (count - 2 * spread_trimmed(count, count)) - 2);
	return shift;
}

// With whole degrees of freedom, the area is a finite sum in powers of a
// cosine.
static double whole_student_p(double t, int whole)
{
	const bool is_odd = whole % 2;
	const double angle = atan(fabs(t) / sqrt(whole));
	const double cosine = cos(angle);
	double term = is_odd ? cosine : 1, sum = 0;

	for (int power = is_odd; power < whole - 1; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	sum *= sin(angle);
	return fmax(0, 1 - (is_odd ? (angle + sum) * M_2_PI : sum));
}

// Between whole numbers, the area's logarithm lies close below a straight line.
double student_p(double t, double freedom)
{
	if (isinf(freedom))
		return erfc(fabs(t) / M_SQRT2);

	double whole = 0;
	const double part = modf(fmax(1, fmin(freedom, MOST_FREEDOM)), &whole);

	return pow(whole_student_p(t, (int)whole), 1 - part) *
	       pow(whole_student_p(t, (int)whole + 1), part);
}

// The search is over the angle whose tangent t is, since that has an end.
double student_t(double p, double freedom)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < HALVINGS; i++) {
		const double middle = (low + high) / 2;

		if (student_p(tan(middle), freedom) > p)
			low = middle;
		else
			high = middle;
	}
	return tan(high);
}
