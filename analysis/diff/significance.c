#include "analysis/diff/significance.h"

#include <math.h>

#include "base/vec.h"

// From this variance on, a normal curve stands in for the exact sum.
#define LARGE_VARIANCE 1e4
#define NEGLIGIBLE 1e-30

// How `hits` fall between two sides, if nothing has changed: hypergeometric
// where the sides hold a fixed number of samples, else binomial.
struct split {
	double hits;
	// The sides' samples, or any numbers in the ratio of their odds.
	double first, second;
	bool is_fixed;
};

// The chance that k + 1 hits fall on the first side, over that of k.
static double step_up(const struct split *split, double k)
{
	const double rest = split->hits - k;
	const double odds = split->is_fixed ? (split->first - k) /
						      (split->second - rest + 1)
					    : split->first / split->second;

	return rest / (k + 1) * odds;
}

struct tails {
	double below, above, all;
};

static void tails_add(struct tails *tails, double k, double seen, double chance)
{
	tails->below += k <= seen ? chance : 0;
	tails->above += k >= seen ? chance : 0;
	tails->all += chance;
}

// Chances are taken relative to that of the mean, so no factorial is needed.
static double exact_p(const struct split *split, double mean, double seen)
{
	const double least =
		split->is_fixed ? fmax(0, split->hits - split->second) : 0;
	const double most =
		split->is_fixed ? fmin(split->hits, split->first) : split->hits;
	const int64_t start = (int64_t)fmin(most, fmax(least, round(mean)));
	struct tails tails = { 0 };
	double chance = 1;

	tails_add(&tails, (double)start, seen, chance);
	for (int64_t k = start; (double)k < most && chance > NEGLIGIBLE; k++) {
		chance *= step_up(split, (double)k);
		tails_add(&tails, (double)k + 1, seen, chance);
	}
	chance = 1;
	for (int64_t k = start; (double)k > least && chance > NEGLIGIBLE; k--) {
		chance /= step_up(split, (double)k - 1);
		tails_add(&tails, (double)k - 1, seen, chance);
	}
	return fmin(1, 2 * fmin(tails.below, tails.above) / tails.all);
}

// `a` of the hits fell on the first side and `b` on the second.
static double p_of_split(double a, double b, double first, double second,
			 bool is_fixed)
{
	// The smaller side is the one counted, as a double steps through it
	// exactly.
	if (first > second)
		return p_of_split(b, a, second, first, is_fixed);

	const struct split split = { a + b, first, second, is_fixed };
	const double whole = first + second;
	const double mean = split.hits * first / whole;
	const double variance =
		mean * second / whole * (is_fixed ? 1 - split.hits / whole : 1);

	if (variance <= 0)
		return 1;
	if (variance < LARGE_VARIANCE)
		return exact_p(&split, mean, a);
	return erfc(fmax(0, fabs(a - mean) - 0.5) / sqrt(2 * variance));
}

struct proportion proportion_of(double weight, const struct cost *whole)
{
	const double samples = round(cost_effective_samples(whole));

	return (struct proportion){
		round(weight / (double)whole->weight * samples), samples
	};
}

double p_same_share(struct proportion a, struct proportion b)
{
	if (a.samples <= 0 || b.samples <= 0)
		return 1;
	// The misses tell as much as the hits: count whichever are fewer.
	if (2 * (a.hits + b.hits) > a.samples + b.samples) {
		a.hits = a.samples - a.hits;
		b.hits = b.samples - b.hits;
	}
	return p_of_split(a.hits, b.hits, a.samples, b.samples, true);
}

struct noisy_amount noisy_amount_of(double weight, const struct cost *own,
				    const struct cost *whole)
{
	const struct cost *typical = own->samples && own->weight ? own : whole;
	const double each =
		(double)typical->weight / cost_effective_samples(typical);

	return (struct noisy_amount){ round(weight / each), each };
}

double p_same_amount(struct noisy_amount a, struct noisy_amount b)
{
	return p_of_split(a.hits, b.hits, b.weight_each, a.weight_each, false);
}

static int by_p_value(const void *first, const void *second, void *p_values)
{
	const double *p = p_values;

	return COMPARE(p[*(const uint32_t *)first],
		       p[*(const uint32_t *)second]);
}

void p_allow_for_many(double *p_values, size_t count)
{
	AUTO_VEC u32_vec order = { 0 };
	double highest = 0;

	for (uint32_t i = 0; i < count; i++)
		vec_push(&order, i);
	vec_sort(&order, by_p_value, p_values);
	vec_each (i, &order) {
		highest = fmax(highest, p_values[*i] * (double)count--);
		p_values[*i] = fmin(1, highest);
	}
}
