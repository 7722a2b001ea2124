// With one run a side, only sampling error can be tested.
#include <math.h>

#include "analysis/diff/judge.h"

// A side is tested at the end of its range that is nearer to the other side.
static double cautious_weight(const struct diff *diff,
			      const struct diff_row *row, enum side side,
			      bool grew)
{
	const struct interval bounds = bias_bounds(diff, row, side);

	return grew == (side == SIDE_NEW) ? bounds.low : bounds.high;
}

static double test_share(const struct diff *diff, struct diff_row *row)
{
	struct movement *movement = &row->movement[FIGURE_SHARE];
	const bool grew = movement->growth > 0;
	struct proportion seen[SIDE_COUNT];
	double share[SIDE_COUNT], variance = 0;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct cost *whole = &diff->whole.cost[side];
		const double weight = cautious_weight(diff, row, side, grew);

		share[side] = weight / (double)whole->weight;
		seen[side] = proportion_of(weight, whole);
		variance += (seen[side].hits + 1) *
			    (seen[side].samples - seen[side].hits + 1) /
			    pow(seen[side].samples + 2, 3);
	}
	movement->error = sqrt(variance);
	if (grew != (share[SIDE_NEW] > share[SIDE_OLD]))
		return 1;
	return p_same_share(seen[SIDE_OLD], seen[SIDE_NEW]);
}

static double test_cost(const struct diff *diff, struct diff_row *row)
{
	struct movement *movement = &row->movement[FIGURE_COST];
	const bool grew = movement->growth > 0;
	struct noisy_amount seen[SIDE_COUNT];
	double weight[SIDE_COUNT], variance = 0;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		weight[side] = cautious_weight(diff, row, side, grew);
		seen[side] = noisy_amount_of(weight[side], &row->cost[side],
					     &diff->whole.cost[side]);
		variance +=
			(seen[side].hits + 1) * pow(seen[side].weight_each, 2);
	}
	movement->error = sqrt(variance) / diff->whole.mean[SIDE_OLD];
	if (grew != (weight[SIDE_NEW] > weight[SIDE_OLD]))
		return 1;
	return p_same_amount(seen[SIDE_OLD], seen[SIDE_NEW]);
}

// A row that only has calls is not tested, so it does not blunt the others.
static void test_rows(const struct diff *diff, struct diff_row *rows,
		      size_t count, struct diff_row *whole,
		      enum diff_figure measure)
{
	AUTO_VEC VEC(struct diff_row *) tested = { 0 };
	AUTO_FREE double *p_values = xcalloc(count + 1, sizeof(double));

	for (size_t i = 0; i < count; i++)
		if (diff_row_has_weight(&rows[i]))
			vec_push(&tested, &rows[i]);
		else
			movement_conclude(&rows[i].movement[measure], 1);
	if (measure == FIGURE_COST)
		vec_push(&tested, whole);
	for (size_t i = 0; i < tested.len; i++)
		p_values[i] = measure == FIGURE_SHARE
				      ? test_share(diff, tested.at[i])
				      : test_cost(diff, tested.at[i]);
	p_allow_for_many(p_values, tested.len);
	for (size_t i = 0; i < tested.len; i++) {
		struct movement *movement = &tested.at[i]->movement[measure];

		movement->freedom = INFINITY;
		movement->level = DIFF_LEVEL / (double)tested.len;
		movement_conclude(movement, p_values[i]);
	}
}

void judge_by_samples(const struct diff *diff, struct diff_row *rows,
		      size_t count, struct diff_row *whole)
{
	test_rows(diff, rows, count, whole, FIGURE_SHARE);
	if (diff->costs_compare)
		test_rows(diff, rows, count, whole, FIGURE_COST);
}
