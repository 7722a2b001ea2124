#include "writers/table/flat_table.h"

#include <math.h>

#include "analysis/audit/words.h"
#include "analysis/callgraph.h"
#include "model/own_code.h"
#include "model/runtime.h"
#include "writers/comments.h"
#include "writers/table/cells.h"

enum flat_column {
	COLUMN_SAMPLES,
	COLUMN_WEIGHT,
	COLUMN_SECONDS,
	COLUMN_PERCENT,
	COLUMN_LOW,
	COLUMN_HIGH,
	COLUMN_CALLS,
	COLUMN_PER_CALL,
	COLUMN_TOTAL_SAMPLES,
	COLUMN_TOTAL_SECONDS,
	COLUMN_TOTAL_PERCENT,
	COLUMN_BASIS,
	COLUMN_TOTAL_LOW,
	COLUMN_TOTAL_HIGH,
	COLUMN_TOTAL_PER_CALL,
	COLUMN_MIN_SECONDS,
	COLUMN_MEAN_SECONDS,
	COLUMN_MAX_SECONDS,
	COLUMN_MIN_WEIGHT,
	COLUMN_MEAN_WEIGHT,
	COLUMN_MAX_WEIGHT,
	COLUMN_IMBALANCE,
	COLUMN_MAX_AT,
	COLUMN_FIRST_KEY,
};

// A bit for each column from the first up to the end, which is left out.
#define COLUMN_BITS(first, end) \
	((UINT64_C(1) << (end)) - (UINT64_C(1) << (first)))

const struct column flat_columns[] = {
	{ "samples", "the samples in the row's own code", false },
	{ "weight", "the sum of their periods, in the event's unit", false },
	{ "seconds", "the same in seconds, where the event is a clock", false },
	{ "percent", "the share of the weight", false },
	{ "low", "the low end of the share's 95% interval", false },
	{ "high", "its high end", false },
	{ "calls", "how often it was called, where that was counted", false },
	{ "seconds_per_call", "its seconds for one such call", false },
	{ "total_samples", "the samples with those of its callees", false },
	{ "total_seconds", "the same in seconds", false },
	{ "total_percent", "the same as a share", false },
	{ "basis", "whether totals are measured or estimated", true },
	{ "total_low", "the least that total_percent could be, at 95%", false },
	{ "total_high", "the most, with every caller that a stack may lack",
	  false },
	{ "total_seconds_per_call", "total_seconds for one call", false },
	{ "min_seconds",
	  "with --across, the least that one value of the key has", false },
	{ "mean_seconds", "their mean, where a value without the row has zero",
	  false },
	{ "max_seconds", "the most", false },
	{ "min_weight", "the least, in the event's unit", false },
	{ "mean_weight", "the mean", false },
	{ "max_weight", "the most", false },
	{ "imbalance", "the most over the mean; 1 is an even spread", false },
	{ "max_at", "the value that has the most", true },
	KEY_COLUMNS,
	{ 0 },
};

void flat_table_clear(struct flat_table *table)
{
	table_keys_clear(&table->keys);
	tally_free(table->tally);
	vec_clear(&table->order);
	spreads_clear(&table->spreads);
}

struct error *flat_table_plan(const struct table_request *request,
			      struct flat_table *table_out,
			      struct query *query_out)
{
	const uint64_t named = grid_named_columns(flat_columns, &request->grid);

	if (!request->across &&
	    named & COLUMN_BITS(COLUMN_MIN_SECONDS, COLUMN_FIRST_KEY))
		return error_new(
			"the columns from min_seconds to max_at need 'profkit "
			"flat --across KEY', with a key such as run or thread");
	TRY(table_keys_choose(request, flat_columns, COLUMN_FIRST_KEY,
			      &table_out->keys));
	table_out->request = *request;
	*query_out = (struct query){
		table_keys_keying(&table_out->keys),
		.totals = request->by_total ||
			  named & COLUMN_BITS(COLUMN_TOTAL_SAMPLES,
					      COLUMN_MIN_SECONDS),
		.total_bounds = named & (1U << COLUMN_TOTAL_LOW |
					 1U << COLUMN_TOTAL_HIGH),
		.detail.pools_unnamed = true,
	};
	if (request->across)
		query_out->by.keys |= KEY_BIT(table_out->keys.across);
	return NULL;
}

// _start and its like would head every table of totals, and tell nothing.
static void leave_out_startup(struct flat_table *table)
{
	const struct tally *tally = table->tally;
	AUTO_FREE uint8_t *kinds = code_kinds(tally->prof);
	size_t kept = 0;

	vec_each (index, &table->order) {
		const struct tally_entry *entry = &tally->entries.at[*index];

		if (entry->self.weight ||
		    frame_code_kind(tally->prof, kinds, entry->frame) !=
			    CODE_ENTRY)
			table->order.at[kept++] = *index;
	}
	table->startup_rows = table->order.len - kept;
	table->order.len = kept;
}

void flat_table_fill(struct flat_table *table, const struct profile *prof,
		     const struct query *query)
{
	struct query of_rows = *query;

	of_rows.by.keys = table->keys.keys;
	if (keying_has(&query->by, KEY_EVENT) && !table->request.one_event)
		of_rows.event = 0;
	table->tally = tally_new(prof, &of_rows);
	if (table->tally->query.totals)
		callgraph_estimate_totals(table->tally);
	tally_rank(table->tally, table->request.by_total, &table->order);
	if (table->request.across)
		table->spreads =
			spreads_of(table->tally, table->whole ?: prof,
				   table->keys.across, table->request.by_total);
	if (table->tally->query.totals && table->keys.keys & FUNCTION_KEYS &&
	    table->request.grid.line_width &&
	    grid_has_comments(&table->request.grid))
		leave_out_startup(table);
}

static struct cell interval_cell(const struct tally *tally,
				 const struct tally_entry *entry, bool is_total,
				 bool is_high)
{
	struct interval interval;

	if (!(is_total ? tally_total_interval : tally_interval)(tally, entry,
								&interval))
		return NO_CELL;
	return cell_percent(is_high ? interval.high : interval.low);
}

// To three digits, however short a call is.
static struct cell per_call_cell(uint64_t calls, uint64_t weight_ns)
{
	if (!calls)
		return NO_CELL;

	const double seconds =
		(double)weight_ns / (double)calls / (double)NS_PER_SECOND;

	return cell_decimal(seconds,
			    weight_ns ? MAX(2 - (int)floor(log10(seconds)), 3)
				      : 3);
}

static struct cell spread_cell(const struct flat_table *table, uint32_t index,
			       enum flat_column column, struct buffer *scratch)
{
	if (!table->spreads.of_entry)
		return NO_CELL;

	const struct tally *tally = table->tally;
	const struct spread *spread = &table->spreads.of_entry[index];
	const uint64_t weights[] = { spread->least, spread->mean,
				     spread->most };

	if (column < COLUMN_MIN_WEIGHT)
		return seconds_cell(
			tally, tally_event(tally, &tally->entries.at[index]),
			&(struct cost){
				.weight =
					weights[column - COLUMN_MIN_SECONDS] });
	if (column < COLUMN_IMBALANCE)
		return cell_integer(weights[column - COLUMN_MIN_WEIGHT]);
	if (!spread->heaviest)
		return NO_CELL;
	if (column == COLUMN_IMBALANCE)
		return cell_decimal(spread->imbalance, 2);
	return cell_text(tally_text(table->spreads.finer, spread->heaviest,
				    table->keys.across, scratch));
}

static struct cell flat_cell(const void *context, size_t row, uint32_t column,
			     struct buffer *scratch)
{
	const struct flat_table *table = context;
	const struct tally *tally = table->tally;
	const struct tally_entry *entry =
		&tally->entries.at[table->order.at[row]];
	const uint32_t event = tally_event(tally, entry);
	const bool is_total =
		column >= COLUMN_TOTAL_SAMPLES && column < COLUMN_MIN_SECONDS;
	const struct cost *cost = is_total ? &entry->total : &entry->self;

	if (is_total && tally->totals == TOTALS_UNKNOWN)
		return NO_CELL;
	switch (column) {
	case COLUMN_SAMPLES:
	case COLUMN_TOTAL_SAMPLES:
		return samples_cell(tally, event, cost);
	case COLUMN_WEIGHT:
		return cell_integer(cost->weight);
	case COLUMN_SECONDS:
	case COLUMN_TOTAL_SECONDS:
		return seconds_cell(tally, event, cost);
	case COLUMN_PERCENT:
	case COLUMN_TOTAL_PERCENT:
		return percent_cell(tally, event, cost);
	case COLUMN_LOW:
	case COLUMN_HIGH:
	case COLUMN_TOTAL_LOW:
	case COLUMN_TOTAL_HIGH:
		return interval_cell(tally, entry, is_total,
				     column == COLUMN_HIGH ||
					     column == COLUMN_TOTAL_HIGH);
	case COLUMN_CALLS:
		return calls_cell(cost);
	case COLUMN_PER_CALL:
	case COLUMN_TOTAL_PER_CALL:
		return per_call_cell(
			tally->events[event].is_clock ? entry->self.calls : 0,
			cost->weight);
	case COLUMN_BASIS:
		return basis_cell(tally);
	case COLUMN_MIN_SECONDS ... COLUMN_MAX_AT:
		return spread_cell(table, table->order.at[row], column,
				   scratch);
	default:
		return key_cell(tally, entry, column - COLUMN_FIRST_KEY,
				scratch);
	}
}

// Among the first rows, which are the ones that people read.
static void remark_on_twins(const struct flat_table *table)
{
	const struct tally_entry *entries = table->tally->entries.at;
	const uint32_t *order = table->order.at;
	const size_t rows = MIN(table->order.len, (size_t)20);

	if (table->keys.keys != (KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_MODULE)))
		return;
	for (size_t i = 0; i < rows; i++)
		for (size_t j = 0; j < i; j++)
			if (entries[order[i]].function ==
				    entries[order[j]].function &&
			    entries[order[i]].module ==
				    entries[order[j]].module) {
				remarks_add(
					table->request.remarks,
					"several static functions are "
					"called %s; 'profkit flat --by "
					"function,object' shows their files",
					entries[order[i]].function);
				return;
			}
}

// The key `name` says so by itself, as does a spinning function with no symbol.
static void remark_on_spinning(const struct flat_table *table)
{
	if (!(table->keys.keys & KEY_BIT(KEY_FUNCTION)))
		return;
	for (size_t i = 0; i < MIN(table->order.len, (size_t)5); i++) {
		const struct tally_entry *entry =
			&table->tally->entries.at[table->order.at[i]];
		const struct span name = span_of(entry->function);

		if (span_starts(name, "[") ||
		    tally_share(table->tally, entry, entry->self.weight) <
			    0.05 ||
		    !runtime_has_role(name, ROLE_OPENMP_SPIN | ROLE_MPI_SPIN))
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
static const char *source_of_key(enum key key)
{
	switch (key) {
	case KEY_LINE:
	case KEY_FILE:
	case KEY_OBJECT:
		return "a profile with addresses, and a program built with -g";
	case KEY_ADDRESS:
		return "a profile with addresses, and its binary";
	case KEY_THREAD:
	case KEY_PROCESS:
	case KEY_PROGRAM:
	case KEY_TIME:
		return "a perf.data, or what 'profkit record' writes";
	case KEY_UNWIND:
		return "stacks with addresses";
	case KEY_STATE:
	case KEY_COMMAND:
		return "what 'profkit record' writes";
	case KEY_SYSCALL:
	case KEY_WAITS_ON:
		return "a wait that 'profkit record' saw";
	case KEY_HOLDER:
	case KEY_HOLDER_FUNCTION:
		return "a wait for another thread that 'profkit record' saw";
	default:
		return key < KEY_LABEL ? NULL : "an input with that label";
	}
}

static void remark_on_unknown_key(const struct flat_table *table,
				  const struct tally *tally, enum key key)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };

	if (!source_of_key(key) || !table->order.len)
		return;
	vec_each (entry, &tally->entries)
		if (tally_text(tally, entry, key, &scratch))
			return;
	remarks_add(table->request.remarks, "no %s%s is known: that takes %s",
		    key == KEY_LINE || key == KEY_FILE ? "source " : "",
		    table->keys.columns.at[COLUMN_FIRST_KEY + key].name,
		    source_of_key(key));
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
	const bool is_clock = tally->events[tally->query.event].is_clock;
	const char *totals = is_clock ? "total_seconds,total_percent,"
				      : "total_samples,total_percent,";
	const char *spread =
		is_clock
			? "min_seconds,mean_seconds,max_seconds,imbalance,max_"
			  "at,"
			: "min_weight,mean_weight,max_weight,imbalance,max_at,";
	const struct buffer *keys = &table->keys.names;

	if (table->request.across)
		return xasprintf("%s,%s%.*s",
				 table->request.by_total ? "total_percent"
							 : "percent",
				 spread, (int)keys->len, keys->at);
	// On a screen, names need the room.
	const bool is_brief = table->request.grid.at_terminal;
	const bool has_calls = tally->events[tally->query.event].has_arcs ||
			       !tally->query.event;

	return xasprintf("samples,%s,percent,%s%s%s%.*s",
			 is_clock ? "seconds" : "weight",
			 is_brief && table->tally->query.totals ? ""
								: "low,high,",
			 is_brief && !has_calls ? "" : "calls,",
			 table->tally->query.totals ? totals : "",
			 (int)keys->len, keys->at);
}

void flat_table_print(const struct flat_table *table, FILE *out)
{
	const struct tally *tally = table->tally;
	const char *across = table->request.across;
	AUTO_FREE char *usual = usual_columns(table);
	const struct grid grid = { .columns = table->keys.columns.at,
				   .usual_columns = usual,
				   .rows = table->order.len,
				   .cell = flat_cell,
				   .context = table,
				   .expect = expect_row };

	if (across && grid_has_comments(&table->request.grid))
		say_comment(
			out,
			"min, mean and max are of %s, across %zu value%s of %s",
			table->request.by_total ? "totals"
						: "each row's own cost",
			table->spreads.values,
			table->spreads.values == 1 ? "" : "s", across);
	grid_write(&grid, &table->request.grid, out);
	if (table->startup_rows)
		say_comment(out,
			    "and %s of start-up code, such as _start; a pipe "
			    "gets them",
			    COUNT(table->startup_rows, "row"));
	remark_on_twins(table);
	remark_on_spinning(table);
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (table->keys.keys & KEY_BIT(key))
			remark_on_unknown_key(table, tally, key);
	if (across)
		remark_on_unknown_key(table, table->spreads.finer,
				      table->keys.across);
	if (table->tally->query.totals && totals_caveat(tally))
		remarks_add(table->request.remarks, "%s", totals_caveat(tally));
}
