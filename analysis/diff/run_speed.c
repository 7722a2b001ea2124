// Most of the spread between runs is one factor for the whole run. It is
// measured by the running time of the functions that seem not to have changed.
#include <math.h>

#include "analysis/diff/judge.h"

// A function that lies so many standard errors off the others seems changed.
#define CHANGED_T 3
// With fewer samples on a side, a function has no say in what is usual.
#define FEWEST_SAMPLES 10

struct run_speed {
	// An enum yardstick_part for each frame.
	uint8_t *part_of_frame[SIDE_COUNT];
};

void run_speed_free(struct run_speed *speed)
{
	for (enum side side = 0; speed && side < SIDE_COUNT; side++)
		free(speed->part_of_frame[side]);
	free(speed);
}

enum yardstick_part run_speed_part(const struct diff *diff, enum side side,
				   const struct row *row)
{
	const struct profile *prof = diff->sides[side].tally->prof;

	if (!diff->speed || !is_running(prof, row) ||
	    row_context(prof, row)->arcs)
		return YARDSTICK_NONE;
	return diff->speed
		->part_of_frame[side][stack_location(prof, row->stack)->frame];
}

// A function's running time.
struct candidate {
	struct diff_row sum;
	enum yardstick_part part;
};

struct candidates {
	const struct diff *diff;
	VEC(struct candidate) all;
	// For each frame, one more than the index of its function's, or zero.
	uint32_t *of_frame[SIDE_COUNT];
	// The sum of them all.
	struct diff_row running;
	// One for each repetition.
	double *values;
};

static void candidates_clear(struct candidates *c)
{
	vec_each (candidate, &c->all)
		diff_row_clear(&candidate->sum);
	vec_clear(&c->all);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		free(c->of_frame[side]);
	diff_row_clear(&c->running);
	free(c->values);
}

static void sum_side(struct candidates *c, enum side side, struct tally *tally)
{
	const struct profile *prof = tally->prof;
	AUTO_FREE uint32_t *of_entry =
		xcalloc(tally->entries.len, sizeof(uint32_t));

	for (uint32_t i = 0; i < c->all.len; i++) {
		const struct pair *pair = &c->all.at[i].sum.pair;

		if (pair->entry[side])
			of_entry[pair->entry[side] - tally->entries.at] = i;
	}
	c->of_frame[side] = xcalloc(prof->frames.len, sizeof(uint32_t));
	vec_each (row, &prof->rows) {
		if (!tally_has_samples_of(tally, row) ||
		    !is_running(prof, row) || !row->cost.weight)
			continue;

		const uint32_t frame = stack_location(prof, row->stack)->frame;
		const uint32_t i =
			of_entry[tally_entry_of(tally, frame, row->context)];

		c->of_frame[side][frame] = i + 1;
		diff_row_add(c->diff, &c->all.at[i].sum, side, row);
		diff_row_add(c->diff, &c->running, side, row);
	}
}

static struct tally *tally_functions(const struct diff_side *side)
{
	return tally_new(side->tally->prof,
			 &(struct query){ .by.keys = KEY_BIT(KEY_FUNCTION),
					  .event = side->tally->query.event });
}

static void gather(struct candidates *c)
{
	AUTO(tally_free)
	struct tally *old = tally_functions(&c->diff->sides[SIDE_OLD]);
	AUTO(tally_free)
	struct tally *new = tally_functions(&c->diff->sides[SIDE_NEW]);
	AUTO_VEC pair_vec pairs = { 0 };

	pairs_match((const struct tally *const[]){ old, new }, &pairs);
	vec_each (pair, &pairs)
		vec_push(&c->all, (struct candidate){ .sum.pair = *pair,
						      .part = YARDSTICK_NONE });
	sum_side(c, SIDE_OLD, old);
	sum_side(c, SIDE_NEW, new);
	c->values = xcalloc(repetitions_of(c->diff), sizeof(double));
}

struct vote {
	double ratio, say;
};

static int by_ratio(const void *a, const void *b, void *unused)
{
	(void)unused;
	return COMPARE(((const struct vote *)a)->ratio,
		       ((const struct vote *)b)->ratio);
}

// The median of the functions' new weights over their old ones. Each has a say
// by how well it is measured, but none has more than all others. Zero if there
// is none.
static double usual_ratio(const struct candidates *c)
{
	AUTO_VEC VEC(struct vote) votes = { 0 };
	double most = 0, second = 0, sum = 0, below = 0;

	vec_each (candidate, &c->all) {
		const struct cost *cost = candidate->sum.cost;
		const double old = (double)cost[SIDE_OLD].weight;
		const double new = (double)cost[SIDE_NEW].weight;
		const double samples =
			fmin(old, new) /
			weight_of_a_sample(c->diff, &candidate->sum);

		if (samples < FEWEST_SAMPLES)
			continue;
		vec_push(&votes, (struct vote){ new / old, sqrt(samples) });
		second = fmax(second, fmin(most, sqrt(samples)));
		most = fmax(most, sqrt(samples));
	}
	vec_each (vote, &votes)
		sum += fmin(vote->say, second);
	vec_sort(&votes, by_ratio, NULL);
	vec_each (vote, &votes) {
		below += fmin(vote->say, second);
		if (below >= sum / 2)
			return vote->ratio;
	}
	return 0;
}

// Within a side, a run's speed is taken from all its running time for now.
static bool seems_changed(struct candidates *c, const struct diff_row *sum,
			  double ratio)
{
	const struct diff *diff = c->diff;
	const double first = (double)diff->sides[SIDE_OLD].repetitions;

	for (size_t i = 0; i < repetitions_of(diff); i++) {
		const enum side side = i >= first_repetition(diff, SIDE_NEW);
		const double running = c->running.in_runs[i].weight;
		const double usual = (double)c->running.cost[side].weight /
				     first / (side == SIDE_NEW ? ratio : 1);

		c->values[i] =
			running > 0 ? sum->in_runs[i].weight / running * usual
				    : 0;
	}

	const struct shift shift = shift_between_sides(
		diff, c->values, weight_of_a_sample(diff, sum));

	return fabs(shift.size) > CHANGED_T * shift.error;
}

static uint64_t size_of(const struct candidate *candidate)
{
	return candidate->sum.cost[SIDE_OLD].weight +
	       candidate->sum.cost[SIDE_NEW].weight;
}

static void set_apart_largest(struct candidates *c, enum yardstick_part part)
{
	struct candidate *largest = NULL;

	vec_each (candidate, &c->all)
		if (candidate->part == YARDSTICK_REST &&
		    (!largest || size_of(candidate) > size_of(largest)))
			largest = candidate;
	if (largest)
		largest->part = part;
}

// If it did, it is the program that is faster or slower everywhere.
static bool yardstick_moved(struct candidates *c)
{
	memset(c->values, 0, repetitions_of(c->diff) * sizeof(double));
	vec_each (candidate, &c->all)
		for (size_t i = 0; candidate->part != YARDSTICK_NONE &&
				   i < repetitions_of(c->diff);
		     i++)
			c->values[i] += candidate->sum.in_runs[i].weight;

	const struct shift shift = shift_between_sides(
		c->diff, c->values, weight_of_a_sample(c->diff, &c->running));

	return student_p(shift.size / shift.error, shift.freedom) < DIFF_LEVEL;
}

struct run_speed *run_speed_new(const struct diff *diff)
{
	SCOPED(candidates_clear) struct candidates c = { .diff = diff };

	gather(&c);

	const double ratio = usual_ratio(&c);

	if (ratio <= 0)
		return NULL;
	vec_each (candidate, &c.all)
		if (size_of(candidate) &&
		    !seems_changed(&c, &candidate->sum, ratio))
			candidate->part = YARDSTICK_REST;
	if (yardstick_moved(&c))
		return NULL;
	set_apart_largest(&c, YARDSTICK_LARGEST);
	set_apart_largest(&c, YARDSTICK_SECOND);

	struct run_speed *speed = xcalloc(1, sizeof(*speed));

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const size_t frames = diff->sides[side].tally->prof->frames.len;
		const uint32_t *of_frame = c.of_frame[side];
		uint8_t *parts = xcalloc(frames, 1);

		memset(parts, YARDSTICK_NONE, frames);
		for (size_t i = 0; i < frames && c.all.at; i++)
			if (of_frame[i])
				parts[i] =
					(uint8_t)c.all.at[of_frame[i] - 1].part;
		speed->part_of_frame[side] = parts;
	}
	return speed;
}

static double outside(const struct diff *diff, const struct diff_row *row,
		      size_t repetition, enum yardstick_part part)
{
	return diff->whole.in_runs[repetition].yardstick[part] -
	       row->in_runs[repetition].yardstick[part];
}

// The largest other function is left out too. Were it to get a little faster,
// it would take the yardstick with it, and make every other row rise.
bool run_speed_of(const struct diff *diff, const struct diff_row *row,
		  double *slowness_out)
{
	const size_t count = repetitions_of(diff);
	const size_t olds = diff->sides[SIDE_OLD].repetitions;
	double lead = 0, old_mean = 0;

	if (!diff->speed)
		return false;
	for (size_t i = 0; i < count; i++)
		lead += outside(diff, row, i, YARDSTICK_LARGEST) -
			outside(diff, row, i, YARDSTICK_SECOND);
	for (size_t i = 0; i < count; i++) {
		slowness_out[i] = outside(diff, row, i, YARDSTICK_REST) +
				  outside(diff, row, i,
					  lead > 0 ? YARDSTICK_SECOND
						   : YARDSTICK_LARGEST);
		if (slowness_out[i] <= 0)
			return false;
		old_mean += i < olds ? slowness_out[i] / (double)olds : 0;
	}
	for (size_t i = 0; i < count; i++)
		slowness_out[i] /= old_mean;
	return true;
}
