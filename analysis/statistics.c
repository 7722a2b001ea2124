#include "analysis/statistics.h"

#include <math.h>

struct interval share_interval(double share, double samples)
{
	if (samples <= 0)
		return (struct interval){ 0, 1 };

	const double prior = Z_95 * Z_95 / samples;
	const double centre = (share + prior / 2) / (1 + prior);
	const double reach =
		sqrt(prior * share * (1 - share) + prior * prior / 4) /
		(1 + prior);

	return (struct interval){ fmax(0, centre - reach),
				  fmin(1, centre + reach) };
}
