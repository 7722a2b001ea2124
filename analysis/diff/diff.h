// What changed between two sides, and whether by more than noise.
//
// A side is one profile, and each file that it was read from is a repetition.
// With one a side, noise is sampling error. With more, it is the spread between
// them. Time spent waiting for a CPU tells of the machine, and is never judged.
#pragma once

#include "analysis/diff/pairs.h"
#include "analysis/diff/significance.h"
#include "analysis/diff/spread.h"

// A share also moves when the rest of the program does, and a cost also moves
// with the length of the run. So both are tested.
enum diff_figure {
	FIGURE_SHARE,
	FIGURE_COST,
	FIGURE_COUNT,
};

enum change {
	// The samples are not counted, or the measure cannot be compared.
	CHANGE_UNTESTED,
	CHANGE_NOISE,
	// It moved, but only as a wait for threads whose own rows did.
	CHANGE_FOLLOWS,
	CHANGE_UP,
	CHANGE_DOWN,
	CHANGE_COUNT,
};

static inline bool change_is_found(enum change change)
{
	return change == CHANGE_UP || change == CHANGE_DOWN;
}

// CHANGE_UNTESTED has no name.
extern const char *const change_names[CHANGE_COUNT];

// Its amounts are shares for a share. For a cost they are shares of the old
// side's total.
struct movement {
	// The new less the old.
	double growth;
	// The old, if a test has estimated it in the same way; else zero.
	double base;
	// It allows for the number of rows compared.
	double p_value;
	enum change change;
	// Each run's speed was taken out of it.
	bool is_corrected;

	// What movement_interval needs: the standard error, with and without
	// that correction, and its degrees of freedom; this test's part of
	// DIFF_LEVEL; and how much of the growth, or of a fall, may be bias.
	double error, plain_error, freedom, level;
	double bias_up, bias_down;
};

// A table's row, or any other sum of the profiles' rows, such as a node of a
// call tree. All zeros is an empty one.
struct diff_row {
	// Only a table's row has one.
	struct pair pair;
	// Summed over the repetitions: what is judged, the part of that which
	// was blocked, and the waiting for a CPU that is not judged.
	struct cost cost[SIDE_COUNT];
	uint64_t blocked[SIDE_COUNT];
	struct cost runnable[SIDE_COUNT];
	// The part of what was blocked that waited for other threads' work.
	uint64_t awaiting[SIDE_COUNT];
	// Owned. Null with one repetition a side.
	struct row_in_run *in_runs;

	// diff_judge sets these. The mean is the weight in one repetition.
	double mean[SIDE_COUNT], share[SIDE_COUNT];
	struct movement movement[FIGURE_COUNT];
};

void diff_row_clear(struct diff_row *row);

static inline bool diff_row_has_weight(const struct diff_row *row)
{
	return row->cost[SIDE_OLD].weight || row->cost[SIDE_NEW].weight;
}

static inline bool diff_row_only_waited_for_cpu(const struct diff_row *row)
{
	return !diff_row_has_weight(row) && (row->runnable[SIDE_OLD].weight ||
					     row->runnable[SIDE_NEW].weight);
}

// The side that names a table's row: the new one, where it has both.
static inline enum side diff_row_side(const struct diff_row *row)
{
	return row->pair.entry[SIDE_NEW] ? SIDE_NEW : SIDE_OLD;
}

// The growth of its cost as a share of its own old cost, which it must have.
static inline double diff_own_growth(const struct diff_row *row)
{
	const struct movement *cost = &row->movement[FIGURE_COST];

	return cost->base > 0 ? cost->growth / cost->base
			      : row->mean[SIDE_NEW] / row->mean[SIDE_OLD] - 1;
}

// All of it is borrowed.
struct diff_side {
	// Of one event. With several repetitions, its profile keeps runs apart.
	struct tally *tally;
	// That profile before any selection, which tells how crowded it ran.
	const struct profile *unselected;
	size_t repetitions;
};

struct diff {
	struct diff_side sides[SIDE_COUNT];
	// The new side's order, then what only the old side has.
	VEC(struct diff_row) rows;
	struct diff_row whole;
	// The one that ranks rows and makes regressions; see diff_rank.
	enum diff_figure measure;
	// Whether both weigh the same thing, such as CPU time.
	bool costs_compare;
	// Whether both have samples and, unless repeated, say how many.
	bool is_tested;
	// Whether either side has several repetitions.
	bool is_repeated;
	// Whether waiting for a CPU is to be shown, though it is not judged.
	bool shows_runnable;

	struct run_speed *speed;
	struct bias *bias;
};

// Whether the recorder counted every call on both sides.
bool diff_has_exact_calls(const struct diff *diff);

static inline bool diff_row_has_calls(const struct diff_row *row)
{
	return row->cost[SIDE_OLD].calls && row->cost[SIDE_NEW].calls;
}

// The growth of such a row's calls in a repetition, as a share of the old.
static inline double diff_calls_growth(const struct diff *diff,
				       const struct diff_row *row)
{
	return (double)row->cost[SIDE_NEW].calls *
		       (double)diff->sides[SIDE_OLD].repetitions /
		       ((double)row->cost[SIDE_OLD].calls *
			(double)diff->sides[SIDE_NEW].repetitions) -
	       1;
}

// The tallies have the same keys. Rows that only waited for a CPU are left out,
// unless `shows_runnable`.
struct diff *diff_new(const struct diff_side sides[SIDE_COUNT],
		      bool shows_runnable);
void diff_free(struct diff *diff);
DEFINE_AUTO(struct diff, diff_free)

// Chooses the measure, and puts changes before noise, the largest first.
void diff_rank(struct diff *diff, enum diff_figure measure);

// Whether a row, or the whole, rose by more than noise and by at least the
// threshold. Where nothing could be tested, the threshold decides alone.
bool diff_is_regression(const struct diff *diff, const struct diff_row *row,
			double threshold);

void diff_row_add(const struct diff *diff, struct diff_row *sum, enum side side,
		  const struct row *row);
// Adds a part that shares no samples with the sum, such as a node's child.
void diff_row_merge(const struct diff *diff, struct diff_row *sum,
		    const struct diff_row *part);
// Judges rows as those of one table: the more there are, the more each needs.
// They may overlap, as the nodes of a tree do.
void diff_judge(const struct diff *diff, struct diff_row *rows, size_t count);

// The judged weight of one of a side's repetitions, counted from 0.
double diff_repetition_weight(const struct diff *diff, enum side side,
			      size_t repetition);

// Bounds for the growth of a tested movement. Those of all rows hold together,
// but for DIFF_LEVEL.
struct interval movement_interval(const struct movement *movement);
// The repetitions a side with which such a growth would be found 9 times in 10,
// if they spread as these did. Zero if thousands would not do.
size_t movement_runs_needed(const struct diff *diff,
			    const struct movement *movement, double growth);
