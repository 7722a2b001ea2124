#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/causes.h"
#include "analysis/diff/judge.h"
#include "analysis/walk.h"
#include "model/waits.h"

const char *const change_names[CHANGE_COUNT] = {
	[CHANGE_NOISE] = "noise",
	[CHANGE_FOLLOWS] = "follows",
	[CHANGE_UP] = "up",
	[CHANGE_DOWN] = "down",
};

static bool same_text(const struct profile *a, str_id in_a,
		      const struct profile *b, str_id in_b)
{
	return !strcmp(profile_text(a, in_a), profile_text(b, in_b));
}

// CPU time goes by many names: "cpu", "cpu-clock", "task-clock".
static bool weigh_the_same(const struct tally *old, const struct tally *new)
{
	const uint32_t a = old->query.event, b = new->query.event;
	const struct event *first = &old->prof->events.at[a];
	const struct event *second = &new->prof->events.at[b];

	if (!same_text(old->prof, first->unit, new->prof, second->unit))
		return false;
	if (event_is_clock(old->prof, a))
		return event_is_wall(old->prof, a) ==
		       event_is_wall(new->prof, b);
	return same_text(old->prof, first->name, new->prof, second->name);
}

static bool can_be_tested(const struct diff *diff, enum side side)
{
	const struct tally *tally = diff->sides[side].tally;

	if (diff->is_repeated)
		return diff->whole.cost[side].weight;
	return !tally->events[tally->query.event].uncounted &&
	       diff->whole.cost[side].weight && diff->whole.cost[side].samples;
}

void diff_row_clear(struct diff_row *row)
{
	free(TAKE(row->in_runs));
}

static struct row_in_run *in_runs_of(const struct diff *diff,
				     struct diff_row *row)
{
	if (!row->in_runs)
		row->in_runs =
			xcalloc(repetitions_of(diff), sizeof(*row->in_runs));
	return row->in_runs;
}

// Whether it waits until another thread has done something. A lock that is held
// for longer is a finding of its own.
static bool awaits_work(const struct profile *prof,
			const struct context *context)
{
	const enum wait_kind kind = context_wait_kind(prof, context);

	return kind == WAIT_THREAD || kind == WAIT_CHILD ||
	       kind == WAIT_CONDITION ||
	       (kind != WAIT_LOCK &&
		label_value(prof, context->labels, LABEL_HOLDER));
}

// `like` is any row with the cost's context and part of the yardstick.
static void add_cost(const struct diff *diff, struct diff_row *sum,
		     enum side side, const struct row *like,
		     const struct cost *cost)
{
	const struct profile *prof = diff->sides[side].tally->prof;
	const struct context *context = row_context(prof, like);

	if (context->state == STATE_RUNNABLE) {
		cost_add(&sum->runnable[side], cost);
		return;
	}
	cost_add(&sum->cost[side], cost);
	if (context->state == STATE_BLOCKED)
		sum->blocked[side] += cost->weight;
	if (context->state == STATE_BLOCKED && awaits_work(prof, context))
		sum->awaiting[side] += cost->weight;
	if (!diff->is_repeated || !cost->weight)
		return;

	struct row_in_run *in_run =
		&in_runs_of(diff, sum)[repetition_of(diff, side, context)];
	const enum yardstick_part part = run_speed_part(diff, side, like);

	in_run->weight += (double)cost->weight;
	if (part != YARDSTICK_NONE)
		in_run->yardstick[part] += (double)cost->weight;
}

void diff_row_add(const struct diff *diff, struct diff_row *sum, enum side side,
		  const struct row *row)
{
	add_cost(diff, sum, side, row, &row->cost);
}

void diff_row_merge(const struct diff *diff, struct diff_row *sum,
		    const struct diff_row *part)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		cost_add(&sum->cost[side], &part->cost[side]);
		cost_add(&sum->runnable[side], &part->runnable[side]);
		sum->blocked[side] += part->blocked[side];
		sum->awaiting[side] += part->awaiting[side];
	}
	for (size_t i = 0; part->in_runs && i < repetitions_of(diff); i++) {
		struct row_in_run *in_run = &in_runs_of(diff, sum)[i];

		in_run->weight += part->in_runs[i].weight;
		for (size_t k = 0; k < YARDSTICK_PARTS; k++)
			in_run->yardstick[k] += part->in_runs[i].yardstick[k];
	}
}

// One side's rows on their way into the table's.
struct summing {
	struct diff *diff;
	enum side side;
	// For each of the tally's entries, one more than the index of its row.
	uint32_t *row_of_entry;
	// A row like all those that are being added.
	const struct row *like;
};

static uint32_t identify_entry(void *context, uint32_t caller, uint32_t frame)
{
	const struct summing *s = context;

	(void)caller;
	return tally_entry_of(s->diff->sides[s->side].tally, frame,
			      s->like->context);
}

static void add_to_entry(void *context, uint32_t entry, uint32_t caller,
			 const struct cost *cost)
{
	const struct summing *s = context;
	const uint32_t row = s->row_of_entry[entry];

	(void)caller;
	if (row)
		add_cost(s->diff, &s->diff->rows.at[row - 1], s->side, s->like,
			 cost);
}

struct sorted_row {
	uint64_t kind;
	const struct row *row;
};

// Rows that add_cost treats alike are a tree of their own.
static void sum_totals(struct summing *s)
{
	const struct tally *tally = s->diff->sides[s->side].tally;
	AUTO(stack_tree_free)
	struct stack_tree *tree = stack_tree_new(tally->prof);
	AUTO_VEC VEC(struct sorted_row) rows = { 0 };
	const struct stack_visitor visitor = { identify_entry, add_to_entry,
					       s };

	vec_each (row, &tally->prof->rows)
		if (tally_has_samples_of(tally, row))
			vec_push(&rows,
				 (struct sorted_row){
					 (uint64_t)row->context << 8 |
						 run_speed_part(s->diff,
								s->side, row),
					 row });
	vec_sort_by(&rows, kind);
	for (size_t i = 0; i < rows.len; i++) {
		s->like = rows.at[i].row;
		stack_tree_add(tree, s->like->stack, &s->like->cost);
		if (i + 1 == rows.len || rows.at[i + 1].kind != rows.at[i].kind)
			stack_tree_walk(tree, &visitor);
	}
}

static bool states_total(const struct tally *tally, const struct row *row)
{
	return row_context(tally->prof, row)->arcs && row->cost.inclusive > 0 &&
	       !tally->prof->stacks.at[row->stack].caller &&
	       row_is_of(tally->prof, row, tally->query.event);
}

static uint32_t entry_of_leaf(struct summing *s, const struct row *row)
{
	s->like = row;
	return identify_entry(
		s, 0,
		stack_location(s->diff->sides[s->side].tally->prof, row->stack)
			->frame);
}

// Without stacks. The tally's totals are shared among the runs as they state
// them.
static void sum_stated_totals(struct summing *s)
{
	const struct tally *tally = s->diff->sides[s->side].tally;
	AUTO_FREE double *stated = xcalloc(tally->entries.len, sizeof(*stated));

	vec_each (row, &tally->prof->rows)
		if (states_total(tally, row))
			stated[entry_of_leaf(s, row)] += row->cost.inclusive;
	vec_each (row, &tally->prof->rows) {
		if (!states_total(tally, row))
			continue;

		const uint32_t entry = entry_of_leaf(s, row);
		const struct cost *total = &tally->entries.at[entry].total;
		const double part = row->cost.inclusive / stated[entry];
		struct cost cost = {
			round_to_u64(part * (double)total->samples),
			.weight = round_to_u64(part * (double)total->weight)
		};

		cost.squares = cost_even_squares(&cost);
		add_to_entry(s, entry, 0, &cost);
	}
}

static void sum_own_costs(struct summing *s)
{
	const struct tally *tally = s->diff->sides[s->side].tally;

	vec_each (row, &tally->prof->rows)
		if (tally_has_samples_of(tally, row))
			add_to_entry(s, entry_of_leaf(s, row), 0, &row->cost);
}

static void sum_side(struct diff *diff, enum side side)
{
	const struct tally *tally = diff->sides[side].tally;
	AUTO_FREE uint32_t *row_of_entry =
		xcalloc(tally->entries.len, sizeof(uint32_t));
	struct summing s = { diff, side, row_of_entry, NULL };

	for (uint32_t i = 0; i < diff->rows.len; i++) {
		const struct tally_entry *entry =
			diff->rows.at[i].pair.entry[side];

		if (entry)
			row_of_entry[entry - tally->entries.at] = i + 1;
	}
	if (tally->totals != TOTALS_MEASURED)
		sum_own_costs(&s);
	else if (tally->events[tally->query.event].has_stacks)
		sum_totals(&s);
	else
		sum_stated_totals(&s);
	vec_each (row, &diff->rows)
		if (row->pair.entry[side])
			row->cost[side].calls =
				row->pair.entry[side]->self.calls;
}

static void sum_whole(struct diff *diff)
{
	diff_row_clear(&diff->whole);
	diff->whole = (struct diff_row){ 0 };
	if (diff->is_repeated)
		in_runs_of(diff, &diff->whole);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct tally *tally = diff->sides[side].tally;

		vec_each (row, &tally->prof->rows)
			if (row_is_of(tally->prof, row, tally->query.event))
				diff_row_add(diff, &diff->whole, side, row);
	}
}

static bool is_shown(const struct diff *diff, const struct diff_row *row)
{
	return diff_row_has_weight(row) || row->cost[SIDE_OLD].calls ||
	       row->cost[SIDE_NEW].calls ||
	       (diff->shows_runnable && diff_row_only_waited_for_cpu(row));
}

static void drop_empty_rows(struct diff *diff)
{
	vec_keep_if(row, &diff->rows, is_shown(diff, row));
}

static void measure_growth(const struct diff *diff, struct diff_row *row)
{
	const struct diff_row *whole = &diff->whole;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const double weight = (double)row->cost[side].weight;

		row->mean[side] =
			weight / (double)diff->sides[side].repetitions;
		if (whole->cost[side].weight)
			row->share[side] =
				weight / (double)whole->cost[side].weight;
	}
	row->movement[FIGURE_SHARE].growth =
		row->share[SIDE_NEW] - row->share[SIDE_OLD];
	if (diff->costs_compare)
		row->movement[FIGURE_COST].growth =
			(row->mean[SIDE_NEW] - row->mean[SIDE_OLD]) /
			whole->mean[SIDE_OLD];
	if (diff->is_tested)
		bias_measure(diff, row);
}

static void judge_with_whole(const struct diff *diff, struct diff_row *rows,
			     size_t count, struct diff_row *whole)
{
	for (size_t i = 0; i < count; i++)
		measure_growth(diff, &rows[i]);
	if (!diff->is_tested)
		return;
	if (diff->is_repeated)
		judge_by_runs(diff, rows, count, whole);
	else
		judge_by_samples(diff, rows, count, whole);
}

void diff_judge(const struct diff *diff, struct diff_row *rows, size_t count)
{
	struct diff_row whole = diff->whole;

	judge_with_whole(diff, rows, count, &whole);
}

struct diff *diff_new(const struct diff_side sides[SIDE_COUNT],
		      bool shows_runnable)
{
	const struct tally *const tallies[] = { sides[SIDE_OLD].tally,
						sides[SIDE_NEW].tally };
	struct diff *diff = xcalloc(1, sizeof(*diff));
	AUTO_VEC pair_vec pairs = { 0 };

	memcpy(diff->sides, sides, sizeof(diff->sides));
	diff->is_repeated = repetitions_of(diff) > SIDE_COUNT;
	diff->shows_runnable = shows_runnable;
	sum_whole(diff);
	diff->costs_compare =
		diff->whole.cost[SIDE_OLD].weight &&
		weigh_the_same(tallies[SIDE_OLD], tallies[SIDE_NEW]);
	diff->is_tested =
		can_be_tested(diff, SIDE_OLD) && can_be_tested(diff, SIDE_NEW);
	diff->bias = bias_new(diff);
	if (diff->is_repeated && diff->is_tested && diff->costs_compare) {
		diff->speed = run_speed_new(diff);
		sum_whole(diff);
	}
	pairs_match(tallies, &pairs);
	vec_each (pair, &pairs)
		vec_push(&diff->rows, (struct diff_row){ .pair = *pair });
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sum_side(diff, side);
	drop_empty_rows(diff);
	measure_growth(diff, &diff->whole);
	judge_with_whole(diff, diff->rows.at, diff->rows.len, &diff->whole);
	causes_mark_followers(diff);
	return diff;
}

void diff_free(struct diff *diff)
{
	if (!diff)
		return;
	vec_each (row, &diff->rows)
		diff_row_clear(row);
	vec_clear(&diff->rows);
	diff_row_clear(&diff->whole);
	run_speed_free(diff->speed);
	free(diff->bias);
	free(diff);
}

bool diff_has_exact_calls(const struct diff *diff)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct profile *prof = diff->sides[side].tally->prof;

		for (size_t i = 1; i < prof->runs.len; i++) {
			const struct facts *facts = &prof->runs.at[i].facts;

			if (!fact_known(facts, FACT_UNCOUNTED_CALLS) ||
			    fact_get(facts, FACT_UNCOUNTED_CALLS))
				return false;
		}
	}
	return diff_row_has_calls(&diff->whole);
}

double diff_repetition_weight(const struct diff *diff, enum side side,
			      size_t repetition)
{
	if (!diff->is_repeated)
		return diff->whole.mean[side];
	return diff->whole.in_runs[first_repetition(diff, side) + repetition]
		.weight;
}

bool diff_is_regression(const struct diff *diff, const struct diff_row *row,
			double threshold)
{
	const struct movement *movement = &row->movement[diff->measure];

	// A rise of exactly the threshold must not hang on rounding.
	return movement->growth > 0 && movement->growth >= threshold - 1e-12 &&
	       movement->change != CHANGE_NOISE &&
	       movement->change != CHANGE_FOLLOWS;
}

struct ranked {
	// A change, then what follows one, then noise.
	enum change changed;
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

void diff_rank(struct diff *diff, enum diff_figure measure)
{
	AUTO_VEC VEC(struct ranked) order = { 0 };
	AUTO_FREE struct diff_row *rows = TAKE(diff->rows.at);

	diff->measure = measure;
	for (size_t i = 0; i < diff->rows.len; i++) {
		const struct movement *movement = &rows[i].movement[measure];

		vec_push(&order, (struct ranked){ MIN(MAX(movement->change,
							  CHANGE_NOISE),
						      CHANGE_UP),
						  fabs(movement->growth), i });
	}
	vec_sort(&order, by_rank, NULL);
	vec_clear(&diff->rows);
	vec_each (ranked, &order)
		vec_push(&diff->rows, rows[ranked->index]);
}
