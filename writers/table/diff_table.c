#include "writers/table/diff_table.h"

#include "writers/comments.h"
#include "writers/table/cells.h"

// Where nothing changed, a screen shows so many rows that came nearest.
#define NOISE_ROWS ((size_t)3)

enum diff_column {
	// `which` is the side.
	COLUMN_SAMPLES,
	COLUMN_WEIGHT,
	COLUMN_SECONDS,
	COLUMN_PERCENT,
	COLUMN_CALLS,
	COLUMN_RUNS,
	// It is the figure that is judged.
	COLUMN_GROWTH,
	COLUMN_P_VALUE,
	COLUMN_CHANGE,
	COLUMN_LOW,
	COLUMN_HIGH,
	COLUMN_OWN_GROWTH,
	COLUMN_CALLS_GROWTH,
	// With an enum single_figure added; `which` is the side.
	COLUMN_SINGLE,
};

#define SINGLE_COLUMNS(name, figure, help)                                \
	{ "old_" name, help " before", .id = COLUMN_SINGLE + (figure),    \
	  .which = SIDE_OLD },                                            \
	{                                                                 \
		"new_" name, "and after", .id = COLUMN_SINGLE + (figure), \
					  .which = SIDE_NEW               \
	}

const struct column diff_columns[] = {
	{ "old_samples", "the samples before", .id = COLUMN_SAMPLES,
	  .which = SIDE_OLD },
	{ "new_samples", "and after", .id = COLUMN_SAMPLES, .which = SIDE_NEW },
	{ "old_weight", "the sum of their periods before", .id = COLUMN_WEIGHT,
	  .which = SIDE_OLD },
	{ "new_weight", "and after", .id = COLUMN_WEIGHT, .which = SIDE_NEW },
	{ "old_seconds", "the time before, where the event is a clock",
	  .id = COLUMN_SECONDS, .which = SIDE_OLD },
	{ "new_seconds", "and after", .id = COLUMN_SECONDS, .which = SIDE_NEW },
	{ "old_percent", "the share before", .id = COLUMN_PERCENT,
	  .which = SIDE_OLD },
	{ "new_percent", "and after", .id = COLUMN_PERCENT, .which = SIDE_NEW },
	{ "old_calls", "the calls before, where they were counted",
	  .id = COLUMN_CALLS, .which = SIDE_OLD },
	{ "new_calls", "and after", .id = COLUMN_CALLS, .which = SIDE_NEW },
	{ "points", "the new share less the old, in percentage points",
	  .id = COLUMN_GROWTH, .which = FIGURE_SHARE },
	{ "cost_points",
	  "the new weight less the old, in percent of the old total",
	  .id = COLUMN_GROWTH, .which = FIGURE_COST },
	{ "p", "the chance that noise alone moves any share so far",
	  .id = COLUMN_P_VALUE, .which = FIGURE_SHARE },
	{ "cost_p", "the same for the weight", .id = COLUMN_P_VALUE,
	  .which = FIGURE_COST },
	{ "change",
	  "how the share moved: up, down, noise, or follows for a wait that "
	  "moved with what it waits for",
	  .id = COLUMN_CHANGE, .which = FIGURE_SHARE, .is_text = true },
	{ "cost_change", "how the seconds, or the weight, moved",
	  .id = COLUMN_CHANGE, .which = FIGURE_COST, .is_text = true },
	{ "low", "the least that `points` may really be", .id = COLUMN_LOW,
	  .which = FIGURE_SHARE },
	{ "cost_low", "the same for `cost_points`", .id = COLUMN_LOW,
	  .which = FIGURE_COST },
	{ "high", "the most that `points` may really be", .id = COLUMN_HIGH,
	  .which = FIGURE_SHARE },
	{ "cost_high", "the same for `cost_points`", .id = COLUMN_HIGH,
	  .which = FIGURE_COST },
	{ "old_runs", "the files that the old figures are means of",
	  .id = COLUMN_RUNS, .which = SIDE_OLD },
	{ "new_runs", "and the new", .id = COLUMN_RUNS, .which = SIDE_NEW },
	{ "growth", "`cost_points` in percent of the row's own old weight",
	  .id = COLUMN_OWN_GROWTH },
	{ "calls_growth", "the new calls less the old, in percent of the old",
	  .id = COLUMN_CALLS_GROWTH },
	SINGLE_COLUMNS("call_min", SINGLE_CALL_MIN,
		       "the seconds of the fastest timed call"),
	SINGLE_COLUMNS("call_median", SINGLE_CALL_MEDIAN,
		       "those of the median call"),
	SINGLE_COLUMNS("call_p99", SINGLE_CALL_P99,
		       "those that only 1% of the calls exceed"),
	SINGLE_COLUMNS("call_max", SINGLE_CALL_MAX,
		       "those of the slowest call"),
	SINGLE_COLUMNS("slowest_at", SINGLE_SLOWEST_AT,
		       "when the slowest call began"),
	SINGLE_COLUMNS("longest_wait", SINGLE_LONGEST_WAIT,
		       "the seconds of the longest wait"),
	{ "KEY", "", .shows = SHOWS_KEY },
	{ 0 },
};

struct error *diff_table_plan(const struct table_request *request,
			      struct table_plan *plan_out)
{
	TRY(table_plan_of(request, diff_columns, plan_out));
	if (keying_has(&plan_out->query.by, KEY_RUN))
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

static struct cell diff_cell(const void *context, size_t index,
			     const struct column *column,
			     struct buffer *scratch)
{
	const struct diff *diff = context;
	const struct diff_row *row = &diff->rows.at[index];
	const uint32_t which = column->which;

	if (column->shows == SHOWS_KEY)
		return key_cell(diff->sides[diff_row_side(row)].tally,
				row->pair.entry[diff_row_side(row)], column->id,
				scratch);
	if (column->id < COLUMN_GROWTH)
		return side_cell(diff, row, which, column->id);
	if (column->id >= COLUMN_SINGLE)
		return single_cell(diff->sides[which].tally,
				   row->pair.entry[which],
				   column->id - COLUMN_SINGLE,
				   diff->sides[which].tally->query.totals);
	if (column->id == COLUMN_CALLS_GROWTH)
		return diff_row_has_calls(row)
			       ? cell_decimal(
					 100 * diff_calls_growth(diff, row), 2)
			       : NO_CELL;
	if (diff_row_only_waited_for_cpu(row))
		return NO_CELL;
	if (column->id == COLUMN_OWN_GROWTH)
		return diff->costs_compare && row->cost[SIDE_OLD].weight
			       ? cell_decimal(100 * diff_own_growth(row), 1)
			       : NO_CELL;
	if (which == FIGURE_COST && !diff->costs_compare)
		return NO_CELL;
	return movement_cell(&row->movement[which], column->id);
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
	if (diff_has_exact_calls(diff))
		buffer_puts(out, "new_calls,calls_growth,");
}

static enum tone row_tone(const void *context, size_t index)
{
	const struct diff *diff = context;
	const enum change change =
		diff->rows.at[index].movement[diff->measure].change;

	return change == CHANGE_UP     ? TONE_BAD
	       : change == CHANGE_DOWN ? TONE_GOOD
				       : TONE_PLAIN;
}

// The rest are noise, which a screen gets only on request.
static size_t rows_to_show(const struct diff *diff,
			   const struct grid_request *request)
{
	size_t count = 0;

	if (!request->sheet || request->all || request->limit ||
	    request->sort || !diff->is_tested)
		return diff->rows.len;
	while (count < diff->rows.len &&
	       diff->rows.at[count].movement[diff->measure].change >
		       CHANGE_NOISE)
		count++;
	return count ?: MIN(diff->rows.len, NOISE_ROWS);
}

void diff_table_print(const struct diff *diff, const struct table_plan *plan,
		      const struct table_request *request, FILE *out)
{
	SCOPED(buffer_clear) struct buffer usual = { 0 };

	put_usual_columns(diff, &usual);
	buffer_put_span(&usual, buffer_span(&plan->key_list));

	const struct grid grid = {
		.columns = plan->columns.at,
		.usual_columns = buffer_text(&usual),
		.rows = rows_to_show(diff, &request->grid),
		.cell = diff_cell,
		.context = diff,
		.spare_columns =
			"module old_weight,new_weight "
			"cost_low,cost_high,low,high old_seconds,new_seconds",
		.tone = row_tone
	};

	grid_write(&grid, &request->grid, out);
	if (grid.rows < diff->rows.len &&
	    grid.rows <= grid_room(&request->grid))
		say_comment(out, "and %zu more within noise; --all shows them",
			    diff->rows.len - grid.rows);
}
