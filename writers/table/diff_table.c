#include "writers/table/diff_table.h"

#include "writers/table/cells.h"

// The first ones come in pairs: the old side's, then the new side's.
enum diff_column {
	COLUMN_SAMPLES = 0,
	COLUMN_WEIGHT = 2,
	COLUMN_SECONDS = 4,
	COLUMN_PERCENT = 6,
	COLUMN_CALLS = 8,
	// These come once for each measure.
	COLUMN_GROWTH = 10,
	COLUMN_P_VALUE = 12,
	COLUMN_CHANGE = 14,
	COLUMN_LOW = 16,
	COLUMN_HIGH = 18,
	// And these once for each side again.
	COLUMN_RUNS = 20,
	COLUMN_OWN_GROWTH = 22,
	COLUMN_FIRST_KEY,
};

const struct column diff_columns[] = {
	{ "old_samples", "the samples before", false },
	{ "new_samples", "and after", false },
	{ "old_weight", "the sum of their periods before", false },
	{ "new_weight", "and after", false },
	{ "old_seconds", "the time before, where the event is a clock", false },
	{ "new_seconds", "and after", false },
	{ "old_percent", "the share before", false },
	{ "new_percent", "and after", false },
	{ "old_calls", "the calls before, where they were counted", false },
	{ "new_calls", "and after", false },
	{ "points", "the new share less the old, in percentage points", false },
	{ "cost_points",
	  "the new weight less the old, in percent of the old total", false },
	{ "p", "the chance that noise alone moves any share so far", false },
	{ "cost_p", "the same for the weight", false },
	{ "change", "how the share moved: up, down or noise", true },
	{ "cost_change", "how the seconds, or the weight, moved", true },
	{ "low", "the least that `points` may really be", false },
	{ "cost_low", "the same for `cost_points`", false },
	{ "high", "the most that `points` may really be", false },
	{ "cost_high", "the same for `cost_points`", false },
	{ "old_runs", "the files that the old figures are means of", false },
	{ "new_runs", "and the new", false },
	{ "growth", "`cost_points` in percent of the row's own old weight",
	  false },
	KEY_COLUMNS,
	{ 0 },
};

struct error *diff_table_keys(const struct table_request *request,
			      struct table_keys *keys_out)
{
	TRY(table_keys_choose(request, diff_columns, COLUMN_FIRST_KEY,
			      keys_out));
	if (keys_out->keys & KEY_BIT(KEY_RUN))
		return error_new(
			"diff cannot match by run, since each side has its own "
			"runs; 'profkit flat --by run' sets them side by side");
	return NULL;
}

static struct cell mean_cell(uint64_t sum, size_t repetitions)
{
	return repetitions == 1
		       ? cell_integer(sum)
		       : cell_decimal((double)sum / (double)repetitions, 1);
}

static struct cell side_cell(const struct diff *diff,
			     const struct diff_row *row, enum side side,
			     enum diff_column column)
{
	const struct tally *tally = diff->sides[side].tally;
	const struct event_summary *whole = &tally->events[tally->query.event];
	const size_t repetitions = diff->sides[side].repetitions;
	struct cost cost = row->cost[side];

	if (diff->shows_runnable)
		cost_add(&cost, &row->runnable[side]);
	switch (column) {
	case COLUMN_SAMPLES:
		return whole->uncounted ? NO_CELL
					: mean_cell(cost.samples, repetitions);
	case COLUMN_WEIGHT:
		return mean_cell(cost.weight, repetitions);
	case COLUMN_SECONDS:
		return whole->is_clock
			       ? cell_seconds(cost.weight / repetitions,
					      whole->total.weight / repetitions,
					      whole->uncounted
						      ? 0
						      : whole->total.samples)
			       : NO_CELL;
	case COLUMN_PERCENT:
		return diff->whole.cost[side].weight &&
				       !diff_row_only_waited_for_cpu(row)
			       ? cell_percent(row->share[side])
			       : NO_CELL;
	case COLUMN_RUNS:
		return cell_integer(repetitions);
	default:
		return cost.calls ? mean_cell(cost.calls, repetitions)
				  : NO_CELL;
	}
}

static struct cell movement_cell(const struct movement *movement,
				 enum diff_column column)
{
	if (column == COLUMN_GROWTH)
		return cell_percent(movement->growth);
	if (movement->change == CHANGE_UNTESTED)
		return NO_CELL;
	switch (column) {
	case COLUMN_P_VALUE:
		return cell_decimal(movement->p_value, 4);
	case COLUMN_LOW:
		return cell_percent(movement_interval(movement).low);
	case COLUMN_HIGH:
		return cell_percent(movement_interval(movement).high);
	default:
		return cell_text(change_names[movement->change]);
	}
}

static struct cell diff_cell(const void *context, size_t index, uint32_t column,
			     struct buffer *scratch)
{
	const struct diff *diff = context;
	const struct diff_row *row = &diff->rows.at[index];
	const uint32_t which = column % 2;

	if (column >= COLUMN_FIRST_KEY)
		return key_cell(diff->sides[diff_row_side(row)].tally,
				row->pair.entry[diff_row_side(row)],
				column - COLUMN_FIRST_KEY, scratch);
	if (column < COLUMN_GROWTH || column - which == COLUMN_RUNS)
		return side_cell(diff, row, which, column - which);
	if (diff_row_only_waited_for_cpu(row))
		return NO_CELL;
	if (column == COLUMN_OWN_GROWTH)
		return diff->costs_compare && row->cost[SIDE_OLD].weight
			       ? cell_decimal(100 * diff_own_growth(row), 1)
			       : NO_CELL;
	if (which == FIGURE_COST && !diff->costs_compare)
		return NO_CELL;
	return movement_cell(&row->movement[which], column - which);
}

static void put_usual_columns(const struct diff *diff, struct buffer *out)
{
	const struct tally *tally = diff->sides[SIDE_NEW].tally;
	const char *costs = event_is_clock(tally->prof, tally->query.event)
				    ? "old_seconds,new_seconds,"
				    : "old_weight,new_weight,";

	if (diff->is_repeated && diff->measure == FIGURE_COST)
		buffer_printf(
			out,
			"%sgrowth,cost_points,cost_low,cost_high,cost_change,",
			costs);
	else if (diff->is_repeated)
		buffer_puts(out,
			    "old_percent,new_percent,points,low,high,change,");
	else if (diff->costs_compare)
		buffer_printf(out,
			      "old_percent,new_percent,change,%scost_change,",
			      costs);
	else
		buffer_puts(out, "old_percent,new_percent,change,");
}

void diff_table_print(const struct diff *diff, const struct table_keys *keys,
		      const struct table_request *request, FILE *out)
{
	SCOPED(buffer_clear) struct buffer usual = { 0 };

	put_usual_columns(diff, &usual);
	buffer_append(&usual, keys->names.at, keys->names.len);

	const struct grid grid = { .columns = keys->columns.at,
				   .usual_columns = buffer_text(&usual),
				   .rows = diff->rows.len,
				   .cell = diff_cell,
				   .context = diff };

	grid_write(&grid, &request->grid, out);
}
