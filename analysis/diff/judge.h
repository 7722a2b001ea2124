// What the parts of a comparison share.
#pragma once

#include "analysis/diff/diff.h"

// The running time by which a run's speed is measured is that of the functions
// that seem unchanged. The two largest are kept apart; see run_speed_of.
enum yardstick_part {
	YARDSTICK_LARGEST,
	YARDSTICK_SECOND,
	YARDSTICK_REST,
	YARDSTICK_PARTS,
	YARDSTICK_NONE = YARDSTICK_PARTS,
};

// A diff_row has one for each repetition: the old side's, then the new side's.
struct row_in_run {
	double weight;
	// How much of that weight lies in each part.
	double yardstick[YARDSTICK_PARTS];
};

static inline size_t repetitions_of(const struct diff *diff)
{
	return diff->sides[SIDE_OLD].repetitions +
	       diff->sides[SIDE_NEW].repetitions;
}

static inline size_t first_repetition(const struct diff *diff, enum side side)
{
	return side == SIDE_OLD ? 0 : diff->sides[SIDE_OLD].repetitions;
}

static inline size_t repetition_of(const struct diff *diff, enum side side,
				   const struct context *context)
{
	return first_repetition(diff, side) +
	       diff->sides[side].tally->prof->runs.at[context->run].input;
}

// Whether the row has samples, and so an entry in the tally already.
static inline bool tally_has_samples_of(const struct tally *tally,
					const struct row *row)
{
	return row_is_of(tally->prof, row, tally->query.event) &&
	       (row->cost.weight || row->cost.samples) &&
	       !row_context(tally->prof, row)->arcs &&
	       !(row->cost.calls && tally_is_inner_arc(tally, row));
}

static inline bool is_running(const struct profile *prof, const struct row *row)
{
	return row_context(prof, row)->state <= STATE_RUNNING;
}

static inline void movement_conclude(struct movement *movement, double p_value)
{
	movement->p_value = p_value;
	if (p_value >= DIFF_LEVEL)
		movement->change = CHANGE_NOISE;
	else
		movement->change =
			movement->growth > 0 ? CHANGE_UP : CHANGE_DOWN;
}

// bias.c: what may make a row's weight differ in every run alike.

// For the caller to free.
struct bias *bias_new(const struct diff *diff);
// The least and the most that a row's summed weight may be on a side.
struct interval bias_bounds(const struct diff *diff, const struct diff_row *row,
			    enum side side);
// Fills in the biases of the row's movements.
void bias_measure(const struct diff *diff, struct diff_row *row);

// by_samples.c and by_runs.c: the tests. Each concludes the rows' movements,
// and that of the cost of `whole`, which is a copy of the diff's.

void judge_by_samples(const struct diff *diff, struct diff_row *rows,
		      size_t count, struct diff_row *whole);
void judge_by_runs(const struct diff *diff, struct diff_row *rows, size_t count,
		   struct diff_row *whole);

// The shift in `values`, which has one for each repetition and is reordered.
struct shift shift_between_sides(const struct diff *diff, double *values,
				 double least_deviation);
// What a sample of the row weighs, on the side where that is more.
double weight_of_a_sample(const struct diff *diff, const struct diff_row *row);

// run_speed.c: how fast the machine was in each repetition.

// Null if the functions that seem unchanged moved by more than the machine's
// speed does, so that it cannot be told from them.
struct run_speed *run_speed_new(const struct diff *diff);
void run_speed_free(struct run_speed *speed);
enum yardstick_part run_speed_part(const struct diff *diff, enum side side,
				   const struct row *row);
// For each repetition, how long the yardstick took apart from this row, where
// the old side's mean is 1. False if that leaves nothing to measure by.
bool run_speed_of(const struct diff *diff, const struct diff_row *row,
		  double *slowness_out);
