// With several runs, a change is judged against the spread between them.
#include <math.h>

#include "analysis/diff/judge.h"

// The total's part of DIFF_LEVEL. The rows share the rest.
#define WHOLE_PART 0.4
// Where samples are not counted, a run is taken to have so many.
#define ASSUMED_SAMPLES 200
// A row rises against the others if they get faster, too. So this much of a
// change must be there without the correction for speed.
#define LEAST_PLAIN_PART (1.0 / 3)
// Student's t lies below the point that has this two-sided chance 9 times
// in 10.
#define MISSED_TWICE 0.2
#define MOST_RUNS_NEEDED 5000

struct shift shift_between_sides(const struct diff *diff, double *values,
				 double least_deviation)
{
	return spread_shift(values, diff->sides[SIDE_OLD].repetitions,
			    diff->sides[SIDE_NEW].repetitions, least_deviation);
}

static double sample_on_side(const struct diff *diff,
			     const struct diff_row *row, enum side side)
{
	const struct tally *tally = diff->sides[side].tally;
	const struct cost *own = &row->cost[side];
	const struct cost *whole = &diff->whole.cost[side];
	const struct cost *typical = own->samples && own->weight ? own : whole;

	if (tally->events[tally->query.event].uncounted || !whole->samples)
		return (double)whole->weight / ASSUMED_SAMPLES /
		       (double)diff->sides[side].repetitions;
	return (double)typical->weight / cost_effective_samples(typical);
}

double weight_of_a_sample(const struct diff *diff, const struct diff_row *row)
{
	return fmax(sample_on_side(diff, row, SIDE_OLD),
		    sample_on_side(diff, row, SIDE_NEW));
}

// `level` is what this test has of DIFF_LEVEL.
static void conclude(struct movement *movement, struct shift shift, double unit,
		     double level)
{
	movement->base = shift.base / unit;
	// A trimmed mean may exceed `unit`, but no more than all can be lost.
	movement->growth = fmax(shift.size / unit, -1);
	movement->error = shift.error / unit;
	movement->freedom = shift.freedom;
	movement->level = level;

	const double bias =
		shift.size > 0 ? movement->bias_up : movement->bias_down;
	const double t =
		fmax(0, fabs(movement->growth) - bias) / movement->error;

	movement_conclude(movement, fmin(1, student_p(t, shift.freedom) *
						    DIFF_LEVEL / level));
}

// Runs that agree to the sample do so by luck, so no spread is taken to be less
// than one sample.
static void test_share(const struct diff *diff, struct diff_row *row,
		       double level, double *values)
{
	double sample = 0;

	for (size_t i = 0; i < repetitions_of(diff); i++) {
		const double whole = diff->whole.in_runs[i].weight;

		values[i] = whole > 0 ? row->in_runs[i].weight / whole : 0;
	}
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sample = fmax(sample, sample_on_side(diff, row, side) /
					      diff->whole.mean[side]);
	conclude(&row->movement[FIGURE_SHARE],
		 shift_between_sides(diff, values, sample), 1, level);
}

static void test_plain_cost(const struct diff *diff, struct diff_row *row,
			    double level, double *values)
{
	struct movement *movement = &row->movement[FIGURE_COST];

	for (size_t i = 0; i < repetitions_of(diff); i++)
		values[i] = row->in_runs[i].weight;
	conclude(movement,
		 shift_between_sides(diff, values,
				     weight_of_a_sample(diff, row)),
		 diff->whole.mean[SIDE_OLD], level);
	movement->plain_error = movement->error;
}

// A sleep does not follow the machine's speed, and that speed may be known less
// well than the row. So the correction stands only where it narrows the spread,
// and each of the two tests has half of the level.
static void test_cost(const struct diff *diff, struct diff_row *row,
		      double level, double *values)
{
	struct movement *plain = &row->movement[FIGURE_COST];

	test_plain_cost(diff, row, level / 2, values);
	if (!run_speed_of(diff, row, values))
		return;

	struct movement corrected = *plain;

	for (size_t i = 0; i < repetitions_of(diff); i++)
		values[i] = row->in_runs[i].weight / values[i];
	conclude(&corrected,
		 shift_between_sides(diff, values,
				     weight_of_a_sample(diff, row)),
		 diff->whole.mean[SIDE_OLD], level / 2);
	corrected.is_corrected = true;
	if (corrected.error < plain->error &&
	    (corrected.change == CHANGE_NOISE ||
	     plain->growth / corrected.growth >= LEAST_PLAIN_PART))
		*plain = corrected;
}

static double size_of(const struct diff_row *row)
{
	return row->share[SIDE_OLD] + row->share[SIDE_NEW];
}

// Bonferroni's method, with half of the level dealt out evenly and half by
// size, so that thousands of tiny rows do not blunt the test of a large one.
void judge_by_runs(const struct diff *diff, struct diff_row *rows, size_t count,
		   struct diff_row *whole)
{
	AUTO_FREE double *values =
		xcalloc(repetitions_of(diff), sizeof(double));
	double tested = 0, sizes = 0;

	for (size_t i = 0; i < count; i++) {
		tested += diff_row_has_weight(&rows[i]);
		sizes += size_of(&rows[i]);
	}
	if (diff->costs_compare)
		test_plain_cost(diff, whole, DIFF_LEVEL * WHOLE_PART, values);
	for (struct diff_row *row = rows; count--; row++) {
		const double level =
			DIFF_LEVEL * (1 / tested + size_of(row) / sizes) / 2;

		if (!diff_row_has_weight(row)) {
			movement_conclude(&row->movement[FIGURE_SHARE], 1);
			movement_conclude(&row->movement[FIGURE_COST], 1);
			continue;
		}
		test_share(diff, row, level, values);
		if (diff->costs_compare)
			test_cost(diff, row, level * (1 - WHOLE_PART), values);
	}
}

struct interval movement_interval(const struct movement *movement)
{
	const double reach =
		movement->error > 0
			? movement->error *
				  student_t(movement->level, movement->freedom)
			: 0;

	return (struct interval){
		fmax(movement->growth - reach - movement->bias_up, -1),
		movement->growth + reach + movement->bias_down
	};
}

// The least growth that is found 9 times in 10 with so many runs a side.
static double least_found(const struct diff *diff,
			  const struct movement *movement, size_t runs)
{
	const struct shift then =
		spread_foresee((struct shift){ .error = movement->error },
			       diff->sides[SIDE_OLD].repetitions,
			       diff->sides[SIDE_NEW].repetitions, runs);
	const double luck = student_t(MISSED_TWICE, then.freedom);
	const double plain_error =
		then.error * movement->plain_error / movement->error;

	return fmax(movement->bias_up +
			    then.error * (luck + student_t(movement->level,
							   then.freedom)),
		    luck * plain_error / (1 - LEAST_PLAIN_PART));
}

size_t movement_runs_needed(const struct diff *diff,
			    const struct movement *movement, double growth)
{
	for (size_t runs = 2; runs <= MOST_RUNS_NEEDED; runs += 1 + runs / 20)
		if (least_found(diff, movement, runs) <= growth)
			return runs;
	return 0;
}
