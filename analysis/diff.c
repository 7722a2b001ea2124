#include "analysis/diff.h"

#include <math.h>

#include "analysis/significance.h"

const char *const change_names[CHANGE_COUNT] = {
	[CHANGE_NOISE] = "noise",
	[CHANGE_UP] = "up",
	[CHANGE_DOWN] = "down",
};

static const struct event_summary *summary_of(const struct tally *tally)
{
	return &tally->events[tally->request.event];
}

static bool same_text(const struct profile *a, str_id in_a,
		      const struct profile *b, str_id in_b)
{
	return !strcmp(profile_text(a, in_a), profile_text(b, in_b));
}

// CPU time goes by many names: "cpu", "cpu-clock", "task-clock".
static bool costs_compare(const struct tally *old, const struct tally *new)
{
	const uint32_t a = old->request.event, b = new->request.event;
	const struct event *first = &old->prof->events.at[a];
	const struct event *second = &new->prof->events.at[b];

	if (!summary_of(old)->total.weight ||
	    !same_text(old->prof, first->unit, new->prof, second->unit))
		return false;
	if (event_is_clock(old->prof, a))
		return event_is_wall(old->prof, a) ==
		       event_is_wall(new->prof, b);
	return same_text(old->prof, first->name, new->prof, second->name);
}

static bool can_be_tested(const struct tally *tally)
{
	return !summary_of(tally)->uncounted &&
	       tally->effective_samples[tally->request.event] > 0;
}

// Histogram bins that a function shares fall differently in each build, so a
// side is tested at the end of its range that is nearer to the other side.
static double cautious_weight(const struct diff *diff,
			      const struct diff_row *row, enum side side,
			      bool grew)
{
	const struct tally_entry *entry = row->pair.entry[side];

	if (!entry || diff->tallies[side]->totals != TOTALS_UNKNOWN)
		return (double)row->cost[side].weight;
	return (double)(grew == (side == SIDE_NEW) ? entry->sure_weight
						   : entry->possible_weight);
}

static double test_share(const struct diff *diff, const struct diff_row *row)
{
	const bool grew = row->movement[MEASURE_SHARE].growth > 0;
	struct proportion seen[SIDE_COUNT];
	double share[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct tally *tally = diff->tallies[side];
		const double samples =
			round(tally->effective_samples[tally->request.event]);

		share[side] = cautious_weight(diff, row, side, grew) /
			      (double)diff->whole.cost[side].weight;
		seen[side] = (struct proportion){ round(share[side] * samples),
						  samples };
	}
	if (grew != (share[SIDE_NEW] > share[SIDE_OLD]))
		return 1;
	return p_same_share(seen[SIDE_OLD], seen[SIDE_NEW]);
}

static double test_cost(const struct diff *diff, const struct diff_row *row)
{
	const bool grew = row->movement[MEASURE_COST].growth > 0;
	struct amount seen[SIDE_COUNT];
	double weight[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct cost *own = &row->cost[side];
		const struct cost *typical = own->samples && own->weight
						     ? own
						     : &diff->whole.cost[side];
		const double each = (double)typical->weight /
				    cost_effective_samples(typical);

		weight[side] = cautious_weight(diff, row, side, grew);
		seen[side] =
			(struct amount){ round(weight[side] / each), each };
	}
	if (grew != (weight[SIDE_NEW] > weight[SIDE_OLD]))
		return 1;
	return p_same_amount(seen[SIDE_OLD], seen[SIDE_NEW]);
}

static void conclude(struct movement *movement, double p_value)
{
	movement->p_value = p_value;
	if (p_value >= DIFF_LEVEL)
		movement->change = CHANGE_NOISE;
	else
		movement->change =
			movement->growth > 0 ? CHANGE_UP : CHANGE_DOWN;
}

static bool has_weight(const struct diff_row *row)
{
	return row->cost[SIDE_OLD].weight || row->cost[SIDE_NEW].weight;
}

// A row that only has calls is not tested, so it does not blunt the others.
static void test_rows(struct diff *diff, enum measure measure)
{
	AUTO_VEC VEC(double) p_values = { 0 };
	size_t tested = 0;

	vec_each (row, &diff->rows)
		if (has_weight(row))
			vec_push(&p_values, measure == MEASURE_SHARE
						    ? test_share(diff, row)
						    : test_cost(diff, row));
	if (measure == MEASURE_COST)
		vec_push(&p_values, test_cost(diff, &diff->whole));
	p_allow_for_many(p_values.at, p_values.len);
	vec_each (row, &diff->rows)
		conclude(&row->movement[measure],
			 has_weight(row) && p_values.at ? p_values.at[tested++]
							: 1);
	if (tested < p_values.len)
		conclude(&diff->whole.movement[measure], p_values.at[tested]);
}

static void measure_growth(const struct diff *diff, struct diff_row *row)
{
	const struct cost *whole = diff->whole.cost;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (whole[side].weight)
			row->share[side] = (double)row->cost[side].weight /
					   (double)whole[side].weight;
	row->movement[MEASURE_SHARE].growth =
		row->share[SIDE_NEW] - row->share[SIDE_OLD];
	if (diff->costs_compare)
		row->movement[MEASURE_COST].growth =
			((double)row->cost[SIDE_NEW].weight -
			 (double)row->cost[SIDE_OLD].weight) /
			(double)whole[SIDE_OLD].weight;
}

static struct cost cost_of(const struct tally *tally,
			   const struct tally_entry *entry)
{
	if (!entry)
		return (struct cost){ 0 };

	struct cost cost =
		tally->totals == TOTALS_UNKNOWN ? entry->self : entry->total;

	cost.calls = entry->self.calls;
	return cost;
}

struct diff *diff_new(const struct tally *old, const struct tally *new)
{
	struct diff *diff = xcalloc(1, sizeof(*diff));
	AUTO_VEC pair_vec pairs = { 0 };

	*diff = (struct diff){
		.tallies = { old, new },
		.whole.cost = { summary_of(old)->total,
				summary_of(new)->total },
		.costs_compare = costs_compare(old, new),
		.is_tested = can_be_tested(old) && can_be_tested(new),
	};
	measure_growth(diff, &diff->whole);
	pairs_match(diff->tallies, &pairs);
	vec_each (pair, &pairs) {
		struct diff_row row = {
			.pair = *pair,
			.cost = { cost_of(old, pair->entry[SIDE_OLD]),
				  cost_of(new, pair->entry[SIDE_NEW]) },
		};

		measure_growth(diff, &row);
		vec_push(&diff->rows, row);
	}
	if (diff->is_tested)
		test_rows(diff, MEASURE_SHARE);
	if (diff->is_tested && diff->costs_compare)
		test_rows(diff, MEASURE_COST);
	return diff;
}

void diff_free(struct diff *diff)
{
	if (diff)
		vec_clear(&diff->rows);
	free(diff);
}

struct ranked {
	bool changed;
	double size;
	size_t index;
};

static int by_rank(const void *first, const void *second, void *unused)
{
	const struct ranked *a = first, *b = second;

	(void)unused;
	if (a->changed != b->changed)
		return COMPARE(b->changed, a->changed);
	return a->size != b->size ? COMPARE(b->size, a->size)
				  : COMPARE(a->index, b->index);
}

void diff_rank(struct diff *diff, enum measure measure)
{
	AUTO_VEC VEC(struct ranked) order = { 0 };
	AUTO_FREE struct diff_row *rows = TAKE(diff->rows.at);

	for (size_t i = 0; i < diff->rows.len; i++) {
		const struct movement *movement = &rows[i].movement[measure];

		vec_push(&order,
			 (struct ranked){ movement->change > CHANGE_NOISE,
					  fabs(movement->growth), i });
	}
	vec_sort(&order, by_rank, NULL);
	vec_clear(&diff->rows);
	vec_each (ranked, &order)
		vec_push(&diff->rows, rows[ranked->index]);
}
