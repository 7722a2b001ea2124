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
	COLUMN_FIRST_KEY = 16,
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

static enum side naming_side(const struct diff_row *row)
{
	return row->pair.entry[SIDE_NEW] ? SIDE_NEW : SIDE_OLD;
}

const char *diff_row_text(const struct diff *diff, const struct diff_row *row,
			  enum key key, struct buffer *scratch)
{
	const enum side side = naming_side(row);

	return tally_text(diff->tallies[side], row->pair.entry[side], key,
			  scratch);
}

static struct cell side_cell(const struct tally *tally, const struct cost *cost,
			     enum diff_column column)
{
	const uint32_t event = tally->request.event;

	switch (column) {
	case COLUMN_SAMPLES:
		return samples_cell(tally, event, cost);
	case COLUMN_WEIGHT:
		return cell_integer(cost->weight);
	case COLUMN_SECONDS:
		return seconds_cell(tally, event, cost);
	case COLUMN_PERCENT:
		return percent_cell(tally, event, cost);
	default:
		return calls_cell(cost);
	}
}

static struct cell movement_cell(const struct movement *movement,
				 enum diff_column column)
{
	if (column == COLUMN_GROWTH)
		return cell_percent(movement->growth);
	if (movement->change == CHANGE_UNTESTED)
		return NO_CELL;
	return column == COLUMN_P_VALUE
		       ? cell_decimal(movement->p_value, 4)
		       : cell_text(change_names[movement->change]);
}

static struct cell diff_cell(const void *context, size_t index, uint32_t column,
			     struct buffer *scratch)
{
	const struct diff *diff = context;
	const struct diff_row *row = &diff->rows.at[index];
	const uint32_t which = column % 2;

	if (column >= COLUMN_FIRST_KEY)
		return key_cell(diff->tallies[naming_side(row)],
				row->pair.entry[naming_side(row)],
				column - COLUMN_FIRST_KEY, scratch);
	if (column < COLUMN_GROWTH)
		return side_cell(diff->tallies[which], &row->cost[which],
				 column - which);
	if (which == MEASURE_COST && !diff->costs_compare)
		return NO_CELL;
	return movement_cell(&row->movement[which], column - which);
}

static const char *cost_columns(const struct diff *diff)
{
	const struct tally *tally = diff->tallies[SIDE_NEW];

	if (!diff->costs_compare)
		return "";
	return event_is_clock(tally->prof, tally->request.event)
		       ? "old_seconds,new_seconds,cost_change,"
		       : "old_weight,new_weight,cost_change,";
}

void diff_table_print(const struct diff *diff, const struct table_keys *keys,
		      const struct table_request *request, FILE *out)
{
	AUTO_FREE char *usual = xasprintf(
		"old_percent,new_percent,change,%s%.*s", cost_columns(diff),
		(int)keys->names.len, keys->names.at);
	const struct grid grid = { .columns = keys->columns.at,
				   .usual_columns = usual,
				   .rows = diff->rows.len,
				   .cell = diff_cell,
				   .context = diff };

	grid_write(&grid, &request->grid, out);
}
