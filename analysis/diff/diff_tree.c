#include "analysis/diff/diff_tree.h"

#include "analysis/diff/judge.h"
#include "analysis/label_frames.h"
#include "model/view.h"

// The more paths are tested, the larger a change must be to be told.
#define LEAST_TESTED_SHARE 0.001

void diff_tree_clear(struct diff_tree *tree)
{
	picture_functions_clear(&tree->functions);
	tree_clear(&tree->paths);
	free(TAKE(tree->verdicts));
	vec_each (row, &tree->judged)
		diff_row_clear(row);
	vec_clear(&tree->judged);
	table_clear(&tree->calls);
	vec_each (row, &tree->judged_calls)
		diff_row_clear(row);
	vec_clear(&tree->judged_calls);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		free(TAKE(tree->ids[side]));
}

struct tree_side {
	const struct diff *diff;
	enum side side;
	// The rows that are judged, with frames for their waits.
	struct profile *view;
	uint32_t event;
	uint32_t *box_of_row;
	// What its weights are multiplied by.
	double factor;
};

static bool is_judged(void *context, struct profile *view, struct row *row)
{
	const struct tree_side *s = context;
	const struct context *of_row = row_context(view, row);

	return row_is_of(view, row, s->event) &&
	       of_row->state != STATE_RUNNABLE;
}

static struct tree_side tree_side_of(const struct diff *diff, enum side side)
{
	const struct tally *tally = diff->sides[side].tally;
	struct tree_side s = { diff, side, .event = tally->query.event };

	s.view = view_reshaped(tally->prof, is_judged, &s);
	view_replace(&s.view, label_frames_waits(s.view));

	return s;
}

static struct tally *tally_functions(const struct tree_side *s)
{
	return tally_new(s->view,
			 &(struct query){ .by.keys = KEY_BIT(KEY_FUNCTION) |
						     KEY_BIT(KEY_NAME),
					  .event = s->event,
					  .totals = true });
}

// A function that both sides have goes by its new name.
static void match_functions(struct diff_tree *tree,
			    const struct tree_side *sides)
{
	AUTO(tally_free) struct tally *old = tally_functions(&sides[SIDE_OLD]);
	AUTO(tally_free) struct tally *new = tally_functions(&sides[SIDE_NEW]);
	AUTO_VEC pair_vec pairs = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		tree->ids[side] = xcalloc(sides[side].view->functions.len,
					  sizeof(uint32_t));
	picture_functions_add(&tree->functions, new->prof, tree->ids[SIDE_NEW]);
	pairs_match((const struct tally *[]){ old, new }, &pairs);
	vec_each (pair, &pairs) {
		uint32_t functions[SIDE_COUNT] = { 0 };

		if (!pair->entry[SIDE_OLD] || !pair->entry[SIDE_NEW])
			continue;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			functions[side] = sides[side]
						  .view->frames
						  .at[pair->entry[side]->frame]
						  .function;
		tree->ids[SIDE_OLD][functions[SIDE_OLD]] =
			tree->ids[SIDE_NEW][functions[SIDE_NEW]];
	}
	picture_functions_add(&tree->functions, old->prof, tree->ids[SIDE_OLD]);
	picture_functions_shorten(&tree->functions);
}

// By function, a bit for each side that has it. The caller frees it.
static uint8_t *sides_of_functions(const struct diff_tree *tree,
				   const struct tree_side *sides)
{
	uint8_t *bits = xcalloc(tree->functions.list.len, sizeof(*bits));

	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 0; i < sides[side].view->functions.len; i++)
			bits[tree->ids[side][i]] |= (uint8_t)(1 << side);
	return bits;
}

// The sum of the sides' amounts, so that what only one side has is there too.
static double width_of(const struct diff_tree *tree,
		       const struct tree_side *sides, size_t node)
{
	double width = 0;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		width += sides[side].factor *
			 (double)tree_cost(&tree->paths, side, node)
				 ->total.weight;
	return width;
}

// By box, one more than the index of the row that tests it, or zero. A box with
// all of its parent's samples shares that one's test. Code without a name is
// known by its address, so where only one side has it, it may just have moved.
static uint32_t *choose_tests(struct diff_tree *tree,
			      const struct tree_side *sides)
{
	const struct tree_node *boxes = tree->paths.nodes.at;
	uint32_t *tests = xcalloc(tree->paths.nodes.len, sizeof(*tests));
	AUTO_FREE uint8_t *bits = sides_of_functions(tree, sides);

	tests[0] = 1;
	vec_extend(&tree->judged, 1);
	for (size_t i = 1; i < tree->paths.nodes.len; i++) {
		const struct tree_node *box = &boxes[i];
		const double total = width_of(tree, sides, i);
		const bool may_have_moved =
			tree->functions.list.at[box->id].kind == TIME_UNNAMED &&
			bits[box->id] != (1 << SIDE_COUNT) - 1;

		if (!tests[box->parent] || may_have_moved ||
		    total < LEAST_TESTED_SHARE * width_of(tree, sides, 0))
			continue;

		const bool is_part = total < width_of(tree, sides, box->parent);

		if (is_part)
			vec_extend(&tree->judged, tree->judged.len + 1);
		tests[i] = is_part ? (uint32_t)tree->judged.len
				   : tests[box->parent];
	}
	return tests;
}

static void judge_boxes(struct diff_tree *tree, const struct diff *diff,
			const struct tree_side *sides)
{
	const struct tree_node *boxes = tree->paths.nodes.at;
	AUTO_FREE uint32_t *tests = choose_tests(tree, sides);
	// By box, the test of the nearest one on its path that has a test.
	AUTO_FREE uint32_t *nearest =
		xcalloc(tree->paths.nodes.len, sizeof(*nearest));
	struct diff_row *rows = tree->judged.at;

	for (size_t i = 0; i < tree->paths.nodes.len; i++)
		nearest[i] = tests[i] ? tests[i] - 1 : nearest[boxes[i].parent];
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (size_t i = 0; i < sides[side].view->rows.len; i++)
			diff_row_add(diff,
				     &rows[nearest[sides[side].box_of_row[i]]],
				     side, &sides[side].view->rows.at[i]);
	for (size_t i = tree->paths.nodes.len - 1; i; i--)
		if (nearest[i] != nearest[boxes[i].parent])
			diff_row_merge(diff, &rows[nearest[boxes[i].parent]],
				       &rows[nearest[i]]);
	// The whole has been judged already, and must be told alike here.
	diff_judge(diff, rows + 1, tree->judged.len - 1);
	tree->verdicts =
		xcalloc(tree->paths.nodes.len, sizeof(*tree->verdicts));
	for (size_t i = 0; i < tree->paths.nodes.len; i++)
		if (tests[i])
			tree->verdicts[i] = tests[i] == 1 ? &diff->whole
							  : &rows[tests[i] - 1];
}

// By box, the test of the call that leads to it, or zero. The caller frees it.
static uint32_t *choose_call_tests(struct diff_tree *tree,
				   const struct tree_side *sides)
{
	const struct tree_node *boxes = tree->paths.nodes.at;
	uint32_t *tests = xcalloc(tree->paths.nodes.len, sizeof(*tests));

	for (size_t i = 1; i < tree->paths.nodes.len; i++) {
		const struct diff_call key = { boxes[boxes[i].parent].id,
					       .callee = boxes[i].id };

		tests[i] = table_intern_before(&tree->calls, &key, width);
		tree->calls.at[tests[i]].width += width_of(tree, sides, i);
	}
	vec_each (call, &tree->calls) {
		if (!call->caller ||
		    time_kind_is_wait(
			    tree->functions.list.at[call->callee].kind) ||
		    call->width < LEAST_TESTED_SHARE * width_of(tree, sides, 0))
			continue;
		vec_extend(&tree->judged_calls, tree->judged_calls.len + 1);
		call->test = (uint32_t)tree->judged_calls.len;
	}
	for (size_t i = 1; i < tree->paths.nodes.len; i++)
		tests[i] = tree->calls.at[tests[i]].test;
	return tests;
}

// A row counts once for a call, however often its stack has that.
static void judge_calls(struct diff_tree *tree, const struct diff *diff,
			const struct tree_side *sides)
{
	AUTO_FREE uint32_t *tests = choose_call_tests(tree, sides);
	AUTO_FREE const struct row **last =
		xcalloc(tree->judged_calls.len + 1, sizeof(*last));

	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each (row, &sides[side].view->rows)
			for (uint32_t box =
				     sides[side].box_of_row
					     [row - sides[side].view->rows.at];
			     box; box = tree->paths.nodes.at[box].parent) {
				if (!tests[box] || last[tests[box]] == row)
					continue;
				last[tests[box]] = row;
				diff_row_add(
					diff,
					&tree->judged_calls.at[tests[box] - 1],
					side, row);
			}
	diff_judge(diff, tree->judged_calls.at, tree->judged_calls.len);
}

struct diff_tree diff_tree_of(const struct diff *diff,
			      const double factors[SIDE_COUNT], bool with_calls)
{
	struct diff_tree tree = { 0 };
	struct tree_side sides[] = { tree_side_of(diff, SIDE_OLD),
				     tree_side_of(diff, SIDE_NEW) };

	match_functions(&tree, sides);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct tree_side *s = &sides[side];

		s->factor = factors[side];
		s->box_of_row = tree_add_paths(&tree.paths, s->view, s->event,
					       tree.ids[side]);
		for (size_t i = 0; i < s->view->rows.len; i++)
			cost_add(&tree_cost_at(&tree.paths, side,
					       s->box_of_row[i])
					  ->self,
				 &s->view->rows.at[i].cost);
	}
	tree_sum(&tree.paths);
	judge_boxes(&tree, diff, sides);
	if (with_calls)
		judge_calls(&tree, diff, sides);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		profile_free(sides[side].view);
		free(sides[side].box_of_row);
	}
	return tree;
}
