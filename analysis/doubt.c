#include "analysis/doubt.h"

#include <math.h>

// How many samples of equal weight would tell as much as the event's do.
// Infinite where every occurrence was counted, and zero where it is unknown.
static double samples_behind(const struct event_summary *whole)
{
	if (!whole->total.weight)
		return 0;
	if (whole->is_exact)
		return INFINITY;
	return whole->uncounted ? 0 : cost_effective_samples(&whole->total);
}

static double share_in(const struct amount *amount, uint64_t weight)
{
	return MIN((double)weight / (double)amount->whole->total.weight, 1);
}

bool amount_interval(const struct amount *amount, double left_out,
		     struct interval *interval_out)
{
	const double samples = samples_behind(amount->whole);
	const double kept = 1 - left_out;

	if (samples <= 0)
		return false;

	struct interval interval =
		share_interval(share_in(amount, amount->sure), samples);

	if (amount->possible != amount->sure)
		interval.high =
			share_interval(share_in(amount, amount->possible),
				       samples)
				.high;
	*interval_out = (struct interval){ kept * interval.low,
					   kept * interval.high + left_out };
	return true;
}

// Two counts of samples are Poisson's, so the first is a binomial share of
// their sum. An exact event counts as so many samples that it adds no error.
static struct interval ratio_of_shares(const struct amount *amounts[2],
				       const double shares[2])
{
	double counts[2], weights[2];

	for (int i = 0; i < 2; i++) {
		const double samples =
			MIN(samples_behind(amounts[i]->whole), 1e12);

		counts[i] = shares[i] * samples;
		weights[i] = (double)amounts[i]->whole->total.weight / samples;
	}

	const double sum = counts[0] + counts[1];
	const double scale = weights[0] / weights[1];
	const struct interval first = share_interval(counts[0] / sum, sum);
	const struct interval second = share_interval(counts[1] / sum, sum);

	return (struct interval){ scale * first.low / second.high,
				  shares[1] > 0
					  ? scale * first.high / second.low
					  : INFINITY };
}

// Code that may belong to another row takes both its events along. So the ratio
// is found without all that is in doubt, as it stands, and with all of it.
bool ratio_interval(const struct amount *over, const struct amount *under,
		    double left_out, struct interval *interval_out)
{
	const struct amount *amounts[] = { over, under };
	double cases[3][2];

	for (int i = 0; i < 2; i++) {
		const struct amount *amount = amounts[i];

		if (samples_behind(amount->whole) <= 0)
			return false;
		cases[0][i] = share_in(amount, amount->sure);
		cases[1][i] = share_in(amount, amount->cost.weight);
		cases[2][i] = share_in(amount, amount->possible) +
			      left_out / MAX(1 - left_out, 1e-9);
	}
	*interval_out = (struct interval){ INFINITY, 0 };
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		if (cases[i][0] + cases[i][1] <= 0)
			continue;

		const struct interval one = ratio_of_shares(amounts, cases[i]);

		interval_out->low = MIN(interval_out->low, one.low);
		interval_out->high = MAX(interval_out->high, one.high);
	}
	return over->cost.weight || under->cost.weight;
}
