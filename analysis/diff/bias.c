// What may make a row's weight differ between the sides in every run alike, so
// that no number of samples or runs would average it out.
#include <math.h>

#include "analysis/diff/judge.h"
#include "analysis/shells.h"

// A thread that waits for another also waits while that one waits for a CPU.
// This bounds how much longer that makes the waits of the more crowded side.
struct crowding {
	enum side side;
	// The most that it explains, as a share of any wait.
	double share;
	// The same for one thread in one repetition, and how long that lasted.
	double extra_ns, wall_ns;
};

struct bias {
	struct crowding crowding;
	bool has_shared_bins;
	// How much more running time without a stack a side has than the other,
	// in one repetition.
	double extra_unplaced[SIDE_COUNT];
};

// Means for one repetition.
struct side_times {
	double running_ns, runnable_ns, wall_ns;
	bool has_threads;
};

static struct side_times times_of(const struct diff_side *side)
{
	const struct profile *prof = side->unselected;
	const double each = 1 / (double)side->repetitions;
	AUTO_FREE str_id *thread_of_run =
		xcalloc(prof->runs.len, sizeof(str_id));
	struct side_times times = { 0 };

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		str_id *thread = &thread_of_run[context->run];
		const double ns = (double)row->cost.weight * each;

		if (context->event != side->tally->query.event || ns <= 0)
			continue;
		times.running_ns += context->state == STATE_RUNNING ? ns : 0;
		times.runnable_ns += context->state == STATE_RUNNABLE ? ns : 0;
		if (context_is_shell(prof, context))
			continue;
		times.has_threads |= *thread && *thread != context->thread;
		*thread = context->thread;
	}
	vec_each (run, &prof->runs)
		times.wall_ns +=
			(double)fact_get(&run->facts, FACT_WALL_NS) * each;
	return times;
}

// How many times as long as on an idle machine it took to run.
static double stretch_of(const struct side_times *times)
{
	return 1 + times->runnable_ns / fmax(times->running_ns, 1);
}

// All zeros unless crowding can have lengthened waits.
static struct crowding crowding_of(const struct diff *diff)
{
	if (!diff->whole.blocked[SIDE_OLD] && !diff->whole.blocked[SIDE_NEW])
		return (struct crowding){ 0 };

	const struct side_times times[] = { times_of(&diff->sides[SIDE_OLD]),
					    times_of(&diff->sides[SIDE_NEW]) };
	const enum side side =
		stretch_of(&times[SIDE_NEW]) > stretch_of(&times[SIDE_OLD]);
	const struct side_times *crowded = &times[side];
	const double share =
		1 - stretch_of(&times[!side]) / stretch_of(crowded);

	if (!crowded->has_threads)
		return (struct crowding){ 0 };
	return (struct crowding){ side, share,
				  share * (crowded->running_ns +
					   crowded->runnable_ns),
				  crowded->wall_ns };
}

struct bias *bias_new(const struct diff *diff)
{
	struct bias *bias = xcalloc(1, sizeof(*bias));
	double unplaced[SIDE_COUNT] = { 0 };

	bias->crowding = crowding_of(diff);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct tally *tally = diff->sides[side].tally;
		const struct profile *prof = tally->prof;

		vec_each (row, &prof->rows) {
			if (!row_is_of(prof, row, tally->query.event) ||
			    !is_running(prof, row))
				continue;
			bias->has_shared_bins |=
				stack_location(prof, row->stack)->kind ==
				LOCATION_SHARED;
			if (frame_could_be_any(stack_frame(prof, row->stack)))
				unplaced[side] += (double)row->cost.weight;
		}
		unplaced[side] /= (double)diff->sides[side].repetitions;
	}
	for (enum side side = 0; side < SIDE_COUNT; side++)
		bias->extra_unplaced[side] =
			fmax(0, unplaced[side] - unplaced[!side]);
	return bias;
}

static double wait_from_crowding(const struct diff *diff,
				 const struct diff_row *row, enum side side)
{
	const struct crowding *crowding = &diff->bias->crowding;

	if (crowding->side != side)
		return 0;

	const double repetitions = (double)diff->sides[side].repetitions;
	const double blocked = (double)row->blocked[side] / repetitions;
	const double threads = crowding->wall_ns > 0
				       ? fmax(1, blocked / crowding->wall_ns)
				       : 1;

	return repetitions *
	       fmin(blocked * crowding->share, crowding->extra_ns * threads);
}

// It has several names, or shares a bin.
static bool is_in_doubt(const struct tally_entry *entry)
{
	return entry && entry->sure_weight < entry->self.weight;
}

// Doubt that the sides have alike moves neither against the other. But the
// histogram bins that a function shares fall differently in each build.
struct interval bias_bounds(const struct diff *diff, const struct diff_row *row,
			    enum side side)
{
	const struct tally *tally = diff->sides[side].tally;
	const struct tally_entry *entry = row->pair.entry[side];
	const struct tally_entry *other = row->pair.entry[!side];
	const bool has_bins = diff->bias->has_shared_bins;
	const double weight = (double)row->cost[side].weight;
	struct interval bounds = { weight - wait_from_crowding(diff, row, side),
				   weight };

	if ((entry || other) && tally->query.by.keys & FRAME_KEYS)
		bounds.high += diff->bias->extra_unplaced[side] *
			       (double)diff->sides[side].repetitions;
	if (!entry || tally->totals != TOTALS_UNKNOWN)
		return bounds;
	if (has_bins)
		bounds.high +=
			(double)(entry->possible_weight - entry->self.weight);
	if (is_in_doubt(entry) && (has_bins || !is_in_doubt(other)))
		bounds.low *=
			(double)entry->sure_weight / (double)entry->self.weight;
	return bounds;
}

void bias_measure(const struct diff *diff, struct diff_row *row)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct interval bounds = bias_bounds(diff, row, side);
		const double weight = (double)row->cost[side].weight;
		const double over = weight - bounds.low;
		const double under = bounds.high - weight;
		const double units[FIGURE_COUNT] = {
			[FIGURE_SHARE] = (double)diff->whole.cost[side].weight,
			[FIGURE_COST] = diff->whole.mean[SIDE_OLD] *
					(double)diff->sides[side].repetitions,
		};

		for (enum diff_figure m = 0; m < FIGURE_COUNT; m++) {
			row->movement[m].bias_up +=
				(side == SIDE_NEW ? over : under) / units[m];
			row->movement[m].bias_down +=
				(side == SIDE_NEW ? under : over) / units[m];
		}
	}
}
