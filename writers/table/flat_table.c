#include "writers/table/flat_table.h"

#include <math.h>

#include "analysis/callgraph.h"
#include "model/own_code.h"
#include "model/runtime.h"
#include "writers/comments.h"
#include "writers/table/cells.h"
#include "writers/words.h"

// `which` tells the least, the mean and the most apart.
enum flat_column {
	COLUMN_MEASURES,
	// `which` is an enum single_figure.
	COLUMN_SINGLE,
	COLUMN_SPREAD_SECONDS,
	COLUMN_SPREAD_WEIGHT,
	COLUMN_IMBALANCE,
	COLUMN_MAX_AT,
};

const struct column flat_columns[] = {
	SELF_COLUMNS("the samples in the row's own code"),
	{ "percent", "the share of the weight", .shows = SHOWS_PERCENT },
	{ "low", "the low end of the share's 95% interval",
	  .shows = SHOWS_LOW },
	{ "high", "its high end", .shows = SHOWS_HIGH },
	{ "calls", "how often it was called, where that was counted",
	  .shows = SHOWS_CALLS },
	{ "seconds_per_call", "its seconds for one such call",
	  .shows = SHOWS_PER_CALL },
	TOTAL_COLUMNS("the samples with those of its callees"),
	{ "basis", "whether totals are measured or estimated",
	  .shows = SHOWS_BASIS, .is_total = true, .is_text = true },
	{ "total_low", "the least that total_percent could be, at 95%",
	  .shows = SHOWS_LOW, .is_total = true },
	{ "total_high", "the most, with every caller that a stack may lack",
	  .shows = SHOWS_HIGH, .is_total = true },
	{ "total_seconds_per_call", "total_seconds for one call",
	  .shows = SHOWS_PER_CALL, .is_total = true },
	{ "call_min", "the seconds of its fastest call, where calls were timed",
	  .id = COLUMN_SINGLE, .which = SINGLE_CALL_MIN },
	{ "call_median", "those of its median call", .id = COLUMN_SINGLE,
	  .which = SINGLE_CALL_MEDIAN },
	{ "call_p99", "those that only 1% of its calls exceed",
	  .id = COLUMN_SINGLE, .which = SINGLE_CALL_P99 },
	{ "call_max", "those of its slowest call", .id = COLUMN_SINGLE,
	  .which = SINGLE_CALL_MAX },
	{ "slowest_at", "when that call began, as --from takes it",
	  .id = COLUMN_SINGLE, .which = SINGLE_SLOWEST_AT },
	{ "longest_wait",
	  "the seconds of its longest wait; with --total, also its callees'",
	  .id = COLUMN_SINGLE, .which = SINGLE_LONGEST_WAIT },
	RATIO_COLUMNS,
	TOTAL_RATIO_COLUMNS("the ratio with callees"),
	{ "min_seconds",
	  "with --across, the least that one value of the key has",
	  .id = COLUMN_SPREAD_SECONDS },
	{ "mean_seconds", "their mean, where a value without the row has zero",
	  .id = COLUMN_SPREAD_SECONDS, .which = 1 },
	{ "max_seconds", "the most", .id = COLUMN_SPREAD_SECONDS, .which = 2 },
	{ "min_weight", "the least, in the event's unit",
	  .id = COLUMN_SPREAD_WEIGHT },
	{ "mean_weight", "the mean", .id = COLUMN_SPREAD_WEIGHT, .which = 1 },
	{ "max_weight", "the most", .id = COLUMN_SPREAD_WEIGHT, .which = 2 },
	{ "imbalance", "the most over the mean; 1 is an even spread",
	  .id = COLUMN_IMBALANCE },
	{ "max_at", "the value that has the most", .id = COLUMN_MAX_AT,
	  .is_text = true },
	{ "measures",
	  "what the event measures: cpu-time, elapsed-time, waiting, memory or "
	  "count",
	  .id = COLUMN_MEASURES, .is_text = true },
	{ "KEY", "", .shows = SHOWS_KEY },
	{ 0 },
};

void flat_table_clear(struct flat_table *table)
{
	table_plan_clear(&table->plan);
	tally_free(table->tally);
	vec_clear(&table->order);
	spreads_clear(&table->spreads);
}

struct error *flat_table_plan(const struct table_request *request,
			      struct flat_table *table_out,
			      struct query *query_out)
{
	for (const struct column *column = flat_columns; column->name; column++)
		if (!request->across && column->id >= COLUMN_SPREAD_SECONDS &&
		    table_names_column(request, column->name))
			return error_new(
				"the columns from min_seconds to max_at need "
				"'profkit flat --across KEY', with a key such "
				"as run or thread");
	TRY(table_plan_of(request, flat_columns, &table_out->plan));
	table_out->request = *request;
	*query_out = table_out->plan.query;
	query_out->detail.merges_unnamed = true;
	if (request->across)
		query_out->by.keys |= KEY_BIT(table_out->plan.across);
	return NULL;
}

// _start and its like would head every table of totals, and tell nothing.
static void leave_out_startup(struct flat_table *table)
{
	const struct tally *tally = table->tally;
	AUTO_FREE uint8_t *kinds = code_kinds(tally->prof);
	const struct tally_entry *entries = tally->entries.at;
	const size_t rows = table->order.len;

	vec_keep_if(index, &table->order,
		    entries[*index].self.weight ||
			    frame_code_kind(tally->prof, kinds,
					    entries[*index].frame) !=
				    CODE_ENTRY);
	table->startup_rows = rows - table->order.len;
}

void flat_table_fill(struct flat_table *table, const struct profile *prof,
		     const struct query *query)
{
	struct query of_rows = *query;

	of_rows.by.keys = table->plan.query.by.keys;
	if (keying_has(&query->by, KEY_EVENT) && !table->request.events.len)
		of_rows.event = 0;
	table->tally = tally_new(prof, &of_rows);
	if (table->tally->query.totals)
		callgraph_estimate_totals(table->tally);
	tally_rank(table->tally, table->request.by_total, &table->order);
	if (table->request.across)
		table->spreads =
			spreads_of(table->tally, table->whole ?: prof,
				   table->plan.across, table->request.by_total);
	if (table->tally->query.totals &&
	    table->plan.query.by.keys & FUNCTION_KEYS &&
	    table->request.grid.line_width && !table->request.grid.all &&
	    grid_has_comments(&table->request.grid))
		leave_out_startup(table);
}

static struct cell spread_cell(const struct flat_table *table, uint32_t index,
			       const struct column *column,
			       struct buffer *scratch)
{
	if (!table->spreads.of_entry)
		return NO_CELL;

	const struct tally *tally = table->tally;
	const uint32_t event = tally_event(tally, &tally->entries.at[index]);
	const struct spread *spread = &table->spreads.of_entry[index];
	const uint64_t weights[] = { spread->least, spread->mean,
				     spread->most };

	if (column->id == COLUMN_SPREAD_SECONDS)
		return seconds_cell(&tally->events[event],
				    weights[column->which]);
	if (column->id == COLUMN_SPREAD_WEIGHT)
		return cell_integer(weights[column->which]);
	if (!spread->heaviest)
		return NO_CELL;
	if (column->id == COLUMN_IMBALANCE)
		return cell_decimal(spread->imbalance, 2);
	return cell_text(tally_text(table->spreads.finer, spread->heaviest,
				    table->plan.across, scratch));
}

// Only the first event's totals are ever estimated.
static bool knows_totals(const struct tally *tally, size_t which)
{
	return which ? tally->events[tally->query.events[which]].has_stacks ||
			       (tally->totals == TOTALS_MEASURED &&
				tally->events[tally->query.events[which]]
					.has_inclusive)
		     : tally->totals != TOTALS_UNKNOWN;
}

static struct cell flat_cell(const void *context, size_t row,
			     const struct column *column,
			     struct buffer *scratch)
{
	const struct flat_table *table = context;
	const struct tally *tally = table->tally;
	const struct tally_entry *entry =
		&tally->entries.at[table->order.at[row]];
	struct amount amounts[2];

	if (column->shows == SHOWS_KEY)
		return key_cell(tally, entry, column->id, scratch);
	if (column->shows == SHOWS_OWN && column->id == COLUMN_SINGLE)
		return single_cell(tally, entry, column->which,
				   table->request.by_total);
	if (column->shows == SHOWS_OWN && column->id != COLUMN_MEASURES)
		return spread_cell(table, table->order.at[row], column,
				   scratch);
	if (column->shows == SHOWS_OWN)
		return cell_text(
			measure_names[tally->prof->events
					      .at[tally_event(tally, entry)]
					      .measure]);
	for (size_t i = 0; i <= column_is_ratio(column); i++) {
		const size_t which = column->which + i;

		if (column->is_total && !knows_totals(tally, which))
			return NO_CELL;
		amounts[i] =
			tally_amount(tally, entry, which, column->is_total);
	}
	if (column->is_total)
		amounts->cost.calls =
			tally_amount(tally, entry, column->which, false)
				.cost.calls;
	return amount_cell(tally, column, amounts);
}

// Among the first rows, which are the ones that people read.
static void remark_on_twins(const struct flat_table *table)
{
	const struct tally_entry *entries = table->tally->entries.at;
	const uint32_t *order = table->order.at;
	const size_t rows = MIN(table->order.len, (size_t)20);

	if (table->plan.query.by.keys !=
	    (KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_MODULE)))
		return;
	for (size_t i = 0; i < rows; i++)
		for (size_t j = 0; j < i; j++)
			if (entries[order[i]].function ==
				    entries[order[j]].function &&
			    entries[order[i]].module ==
				    entries[order[j]].module) {
				remarks_add(
					table->request.remarks,
					"several functions are "
					"called %s; 'profkit flat --by "
					"function,object' shows their files",
					entries[order[i]].function);
				return;
			}
}

// The key `name` says so by itself, as does a spinning function with no symbol.
static void remark_on_spinning(const struct flat_table *table)
{
	if (!(table->plan.query.by.keys & KEY_BIT(KEY_FUNCTION)))
		return;
	for (size_t i = 0; i < MIN(table->order.len, (size_t)5); i++) {
		const struct tally_entry *entry =
			&table->tally->entries.at[table->order.at[i]];
		const struct span name = span_of(entry->function);

		if (span_starts(name, "[") ||
		    tally_share(table->tally, entry, entry->self.weight) <
			    0.05 ||
		    !runtime_has_role(name, ROLES_RUNTIME_SPIN))
			continue;
		remarks_add(table->request.remarks,
			    "%s is no work of the program's: %s's runtime "
			    "waits there, spinning while it has a CPU",
			    entry->function,
			    runtime_has_role(name, ROLE_MPI_SPIN) ? "MPI"
								  : "OpenMP");
		return;
	}
}

// What it takes for a key to be known.
static const char *const key_sources[] = {
	[KEY_FROM_DEBUG_INFO] =
		"a profile with addresses, and a program built with -g",
	[KEY_FROM_BINARY] = "a profile with addresses, and its binary",
	[KEY_FROM_THREADS] = "a perf.data, or what 'profkit record' writes",
	[KEY_FROM_STACKS] = "stacks with addresses",
	[KEY_FROM_RECORDING] = "what 'profkit record' writes",
	[KEY_FROM_WAITS] = "a wait that 'profkit record' saw",
	[KEY_FROM_HOLDERS] =
		"a wait for another thread that 'profkit record' saw",
	[KEY_FROM_LABEL] = "an input with that label",
};

static void remark_on_unknown_key(const struct flat_table *table,
				  const struct tally *tally, enum key key)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	const char *source = key_sources[key_info(key)->source];

	if (!source || !table->order.len)
		return;
	vec_each (entry, &tally->entries)
		if (tally_text(tally, entry, key, &scratch))
			return;
	remarks_add(table->request.remarks, "no %s%s%s is known: that takes %s",
		    key == KEY_LINE || key == KEY_FILE ? "source " : "",
		    key < KEY_LABEL ? "" : LABEL_KEY_PREFIX,
		    keying_name(&tally->query.by, key), source);
}

static void expect_row(const void *context, size_t row)
{
	const struct flat_table *table = context;
	const struct tally_entry *entries = table->tally->entries.at;
	const size_t later = MIN(row + 8, table->order.len - 1);

	// The name is found through the entry, which is asked for earlier.
	for (size_t at = 0; at < sizeof(*entries); at += CACHE_LINE_BYTES / 2)
		prefetch((const char *)&entries[table->order.at[later]] + at);
	prefetch(entries[table->order.at[row]].function);
}

// For the caller to free.
static char *usual_columns(const struct flat_table *table)
{
	const struct tally *tally = table->tally;
	const struct event_summary *event = &tally->events[tally->query.event];
	const bool is_clock = event->is_clock;
	// Scripts find the columns of other formats by their names.
	const bool by_weight = table->request.grid.format == GRID_TEXT
				       ? event->uncounted
				       : event_has_only_weights(event);
	const char *totals = is_clock	 ? "total_seconds,total_percent,"
			     : by_weight ? "total_weight,total_percent,"
					 : "total_samples,total_percent,";
	const char *spread =
		is_clock
			? "min_seconds,mean_seconds,max_seconds,imbalance,max_"
			  "at,"
			: "min_weight,mean_weight,max_weight,imbalance,max_at,";
	const struct buffer *keys = &table->plan.key_list;

	if (table->request.across)
		return xasprintf("%s,%s%.*s",
				 table->request.by_total ? "total_percent"
							 : "percent",
				 spread, (int)keys->len, keys->at);
	if (table->plan.suffixes[1]) {
		struct buffer list = { 0 };

		table_put_events(&list, &table->plan,
				 table->request.by_total ? "total_" : "");
		buffer_append(&list, keys->at, keys->len);
		return buffer_take(&list);
	}

	// On a screen, names need the room.
	const bool is_brief = table->request.grid.sheet;
	const bool has_calls = tally->events[tally->query.event].has_arcs ||
			       !tally->query.event;

	return xasprintf(
		"samples,%s,percent,%s%s%s%.*s",
		is_clock ? "seconds" : "weight",
		is_brief && table->tally->query.totals ? "" : "low,high,",
		is_brief && !has_calls ? "" : "calls,",
		tally->query.totals ? totals : "", (int)keys->len, keys->at);
}

void flat_table_print(const struct flat_table *table, FILE *out)
{
	const struct tally *tally = table->tally;
	const char *across = table->request.across;
	AUTO_FREE char *usual = usual_columns(table);
	const struct grid grid = {
		.columns = table->plan.columns.at,
		.usual_columns = usual,
		.rows = table->order.len,
		.cell = flat_cell,
		.context = table,
		.expect = expect_row,
		.spare_columns =
			table->plan.query.by.keys & FUNCTION_KEYS
				? "samples weight,mean_weight,mean_seconds "
				  "seconds module total_samples,total_seconds "
				  "low,high"
				: "samples weight seconds low,high"
	};

	if (across && grid_has_comments(&table->request.grid))
		say_comment(out, "min, mean and max are of %s, across %s of %s",
			    table->request.by_total ? "totals"
						    : "each row's own cost",
			    COUNT(table->spreads.values, "value"), across);
	grid_write(&grid, &table->request.grid, out);
	if (table->startup_rows &&
	    table->order.len <= grid_room(&table->request.grid))
		say_comment(out,
			    "and %s of start-up code, such as _start; --all "
			    "shows them",
			    COUNT(table->startup_rows, "row"));
	remark_on_twins(table);
	remark_on_spinning(table);
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (table->plan.query.by.keys & KEY_BIT(key))
			remark_on_unknown_key(table, tally, key);
	if (across)
		remark_on_unknown_key(table, table->spreads.finer,
				      table->plan.across);
	if (table->tally->query.totals && totals_caveat(tally))
		remarks_add(table->request.remarks, "%s", totals_caveat(tally));
}
