#include "analysis/diff/causes.h"

#include "model/own_code.h"

// Most of a change is more than this part of it.
#define MOST 0.5

// In one repetition, the new side's less the old side's.
static double mean_growth(const struct diff *diff, const uint64_t *old,
			  const uint64_t *new)
{
	return (double)*new / (double)diff->sides[SIDE_NEW].repetitions -
	       (double)*old / (double)diff->sides[SIDE_OLD].repetitions;
}

static double row_growth(const struct diff_row *row)
{
	return row->mean[SIDE_NEW] - row->mean[SIDE_OLD];
}

static bool moved_by_waiting(const struct diff *diff,
			     const struct diff_row *row)
{
	return row_growth(row) != 0 &&
	       mean_growth(diff, &row->awaiting[SIDE_OLD],
			   &row->awaiting[SIDE_NEW]) /
			       row_growth(row) >
		       MOST;
}

void causes_mark_followers(struct diff *diff)
{
	double moved[CHANGE_COUNT] = { 0 };

	vec_each (row, &diff->rows)
		if (!moved_by_waiting(diff, row))
			moved[row->movement[FIGURE_COST].change] +=
				row_growth(row);
	vec_each (row, &diff->rows) {
		const enum change change = row->movement[FIGURE_COST].change;

		if (!change_is_found(change) || !moved_by_waiting(diff, row) ||
		    moved[change] / row_growth(row) <= MOST)
			continue;
		for (enum diff_figure m = 0; m < FIGURE_COUNT; m++)
			if (row->movement[m].change == change)
				row->movement[m].change = CHANGE_FOLLOWS;
	}
}

struct own_caller {
	struct digest name;

	// Not part of the key.
	const char *text;
	uint64_t weight[SIDE_COUNT];
};

typedef TABLE(struct own_caller) own_caller_table;

// False if the row's function is itself the user's.
static bool add_callers(const struct diff *diff, enum side side,
			const struct tally_entry *entry,
			own_caller_table *callers)
{
	const struct tally *tally = diff->sides[side].tally;
	const struct profile *prof = tally->prof;
	const struct keying *by =
		&(struct keying){ .keys = KEY_BIT(KEY_FUNCTION) };
	const uint32_t function =
		key_values_of_frame(prof, by, entry->frame).value[KEY_FUNCTION];
	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	if (frame_code_kind(prof, kinds, entry->frame) == CODE_OWN)
		return false;
	vec_each (row, &prof->rows) {
		const uint32_t leaf = stack_location(prof, row->stack)->frame;

		if (!row_is_of(prof, row, tally->query.event) ||
		    row_state(prof, row) == STATE_RUNNABLE ||
		    key_values_of_frame(prof, by, leaf).value[KEY_FUNCTION] !=
			    function)
			continue;

		const struct frame *own = &prof->frames.at[innermost_own_frame(
			prof, kinds, row->stack)];
		const char *name = function_name(prof, own->function);
		const struct own_caller key = {
			digest_bytes(name, strlen(name), 0), .text = name
		};

		if (*name && !own->reason)
			table_entry_before(callers, &key, text)->weight[side] +=
				row->cost.weight;
	}
	return true;
}

const char *causes_own_caller(const struct diff *diff,
			      const struct diff_row *row)
{
	const struct query *query = &diff->sides[SIDE_NEW].tally->query;
	AUTO_TABLE own_caller_table callers = { 0 };
	const char *best = NULL;
	double most = MOST;

	if (query->by.keys != (KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_MODULE)) ||
	    query->totals || !diff->costs_compare || row_growth(row) == 0)
		return NULL;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (row->pair.entry[side] &&
		    !add_callers(diff, side, row->pair.entry[side], &callers))
			return NULL;
	vec_each (caller, &callers) {
		const double part = mean_growth(diff, &caller->weight[SIDE_OLD],
						&caller->weight[SIDE_NEW]) /
				    row_growth(row);

		if (part > most) {
			most = part;
			best = caller->text;
		}
	}
	return best;
}
