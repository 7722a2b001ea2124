// What changed between two profiles, and whether by more than sampling error.
#pragma once

#include "analysis/pairs.h"

// The chance that a comparison calls anything a change when nothing changed.
#define DIFF_LEVEL 0.05

// A share also moves when the rest of the program does, and a cost also moves
// with the length of the run. So both are tested.
enum measure {
	MEASURE_SHARE,
	MEASURE_COST,
	MEASURE_COUNT,
};

enum change {
	// The samples are not counted, or the measure cannot be compared.
	CHANGE_UNTESTED,
	CHANGE_NOISE,
	CHANGE_UP,
	CHANGE_DOWN,
	CHANGE_COUNT,
};

// CHANGE_UNTESTED has no name.
extern const char *const change_names[CHANGE_COUNT];

struct movement {
	// The new share less the old, or the same for the cost as a share of
	// the old total.
	double growth;
	// It allows for the number of rows compared.
	double p_value;
	enum change change;
};

struct diff_row {
	struct pair pair;
	// With callees, if the tallies have totals.
	struct cost cost[SIDE_COUNT];
	double share[SIDE_COUNT];
	struct movement movement[MEASURE_COUNT];
};

struct diff {
	const struct tally *tallies[SIDE_COUNT];
	// The new side's order, then what only the old side has.
	VEC(struct diff_row) rows;
	// The two profiles as wholes; it has no pair.
	struct diff_row whole;
	// Whether both weigh the same thing, such as CPU time.
	bool costs_compare;
	// Whether both have samples, and say how many.
	bool is_tested;
};

// Each tally is of one event, by the same keys. They are borrowed.
struct diff *diff_new(const struct tally *old, const struct tally *new);
void diff_free(struct diff *diff);
DEFINE_AUTO(struct diff, diff_free)

// Puts changes before noise, and of each the largest first.
void diff_rank(struct diff *diff, enum measure measure);
