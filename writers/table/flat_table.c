#include "writers/table/flat_table.h"

#include <math.h>

#include "analysis/callgraph.h"
#include "model/runtime.h"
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
	COLUMN_FIRST_KEY,
};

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
	KEY_COLUMNS,
	{ 0 },
};

void flat_table_clear(struct flat_table *table)
{
	table_keys_clear(&table->keys);
	tally_free(table->tally);
	vec_clear(&table->order);
}

struct error *flat_table_plan(const struct table_request *request,
			      struct flat_table *table_out,
			      struct needs *needs_out)
{
	const uint64_t total_columns =
		(1U << COLUMN_FIRST_KEY) - (1U << COLUMN_TOTAL_SAMPLES);

	TRY(table_keys_choose(request, flat_columns, COLUMN_FIRST_KEY,
			      &table_out->keys));
	table_out->request = *request;
	table_out->totals = request->by_total ||
			    grid_named_columns(flat_columns, &request->grid) &
				    total_columns;
	*needs_out = needs_of_keys(table_out->keys.keys);
	needs_out->detail.stacks |= table_out->totals;
	return NULL;
}

void flat_table_fill(struct flat_table *table, const struct profile *prof,
		     uint32_t event, const str_id *group_of_frame)
{
	const bool lists_events = table->keys.keys & KEY_BIT(KEY_EVENT) &&
				  !table->request.one_event;
	const struct tally_request request = {
		.by = table_keys_keying(&table->keys, group_of_frame),
		.event = lists_events ? 0 : event,
		.totals = table->totals,
		.total_bounds =
			grid_named_columns(flat_columns, &table->request.grid) &
			(1U << COLUMN_TOTAL_LOW | 1U << COLUMN_TOTAL_HIGH),
	};

	table->tally = tally_new(prof, &request);
	if (table->totals)
		callgraph_estimate_totals(table->tally);
	tally_rank(table->tally, table->request.by_total, &table->order);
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

static struct cell flat_cell(const void *context, size_t row, uint32_t column,
			     struct buffer *scratch)
{
	const struct flat_table *table = context;
	const struct tally *tally = table->tally;
	const struct tally_entry *entry =
		&tally->entries.at[table->order.at[row]];
	const uint32_t event = tally_event(tally, entry);
	const bool is_total =
		column >= COLUMN_TOTAL_SAMPLES && column < COLUMN_FIRST_KEY;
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

static void remark_on_no_lines(const struct flat_table *table)
{
	const struct tally *tally = table->tally;

	if (!(table->keys.keys & (KEY_BIT(KEY_LINE) | KEY_BIT(KEY_FILE))) ||
	    !table->order.len)
		return;
	vec_each (entry, &tally->entries)
		if (tally->prof->frames.at[entry->frame].file)
			return;
	remarks_add(table->request.remarks,
		    "no source line is known: that takes a profile with "
		    "addresses, and a program built with -g");
}

static void expect_row(const void *context, size_t row)
{
	const struct flat_table *table = context;

	__builtin_prefetch(
		table->tally->entries.at[table->order.at[row]].function);
}

void flat_table_print(const struct flat_table *table, FILE *out)
{
	const struct tally *tally = table->tally;
	const bool is_clock = tally->events[tally->request.event].is_clock;
	const char *totals = is_clock ? "total_seconds,total_percent,"
				      : "total_samples,total_percent,";
	AUTO_FREE char *usual = xasprintf(
		"samples,%s,percent,low,high,calls,%s%.*s",
		is_clock ? "seconds" : "weight", table->totals ? totals : "",
		(int)table->keys.names.len, table->keys.names.at);
	const struct grid grid = { .columns = table->keys.columns.at,
				   .usual_columns = usual,
				   .rows = table->order.len,
				   .cell = flat_cell,
				   .context = table,
				   .expect = expect_row };

	grid_write(&grid, &table->request.grid, out);
	remark_on_twins(table);
	remark_on_spinning(table);
	remark_on_no_lines(table);
	if (table->totals && totals_caveat(tally))
		remarks_add(table->request.remarks, "%s", totals_caveat(tally));
}
