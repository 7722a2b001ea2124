// A tally's costs as cells and words, unknown where the event cannot tell.
#pragma once

#include "analysis/tally.h"
#include "writers/table/plan.h"

// For a column that shows a cost, a ratio or the basis. The amount is of the
// column's event; a ratio's two are of the first event and the second.
struct cell amount_cell(const struct tally *tally, const struct column *column,
			const struct amount *amounts);

// Such columns that several tables have. `help` is that of the first of each.
// clang-format off
#define SELF_COLUMNS(help)						\
	{ "samples", help, .shows = SHOWS_SAMPLES },			\
	{ "weight", "the sum of their periods, in the event's unit",	\
	  .shows = SHOWS_WEIGHT },					\
	{ "seconds", "the same in seconds, where the event is a clock",	\
	  .shows = SHOWS_SECONDS }
#define RATIO_COLUMNS							\
	{ "ratio",							\
	  "with two events, the first one's weight over the second's",	\
	  .shows = SHOWS_RATIO },					\
	{ "ratio_low", "the low end of the ratio's 95% interval",	\
	  .shows = SHOWS_RATIO_LOW },					\
	{ "ratio_high", "its high end", .shows = SHOWS_RATIO_HIGH }
#define TOTAL_COLUMN(name, help, what)					\
	{ "total_" name, help, .shows = (what), .is_total = true }
#define TOTAL_COLUMNS(help)						\
	TOTAL_COLUMN("samples", help, SHOWS_SAMPLES),			\
	TOTAL_COLUMN("weight", "the sum of their periods", SHOWS_WEIGHT), \
	TOTAL_COLUMN("seconds", "the same in seconds", SHOWS_SECONDS),	\
	TOTAL_COLUMN("percent", "the same as a share", SHOWS_PERCENT)
#define TOTAL_RATIO_COLUMNS(help)					\
	TOTAL_COLUMN("ratio", help, SHOWS_RATIO),			\
	TOTAL_COLUMN("ratio_low", "the low end of its 95% interval",	\
		     SHOWS_RATIO_LOW),					\
	TOTAL_COLUMN("ratio_high", "its high end", SHOWS_RATIO_HIGH)
// clang-format on

// The length of one call, or of one wait.
enum single_figure {
	SINGLE_CALL_MIN,
	SINGLE_CALL_MEDIAN,
	SINGLE_CALL_P99,
	SINGLE_CALL_MAX,
	SINGLE_SLOWEST_AT,
	SINGLE_LONGEST_WAIT,
};

// The entry may be null. With `is_total`, its callees' waits count too.
struct cell single_cell(const struct tally *tally,
			const struct tally_entry *entry,
			enum single_figure figure, bool is_total);
struct cell seconds_cell(const struct event_summary *whole, uint64_t weight);
struct cell key_cell(const struct tally *tally, const struct tally_entry *entry,
		     enum key key, struct buffer *scratch);

// What a sentence calls an event.
const char *event_words(const struct profile *prof, uint32_t event);

// The column that best says how much there is of an event.
static inline const char *event_amount(const struct event_summary *event)
{
	return event->is_clock	  ? "seconds"
	       : event->uncounted ? "weight"
				  : "samples";
}

// Such as "200 samples of CPU time, 2.00 s, 5 calls", for the caller to free.
char *describe_event(const struct tally *tally, uint32_t event);
// That for each of the query's events, as comments.
void print_events(const struct tally *tally, FILE *out);
// What a reader must know about totals that were not measured; else null.
const char *totals_caveat(const struct tally *tally);
// Both of those above a table of totals, or the caveat as a remark where the
// table takes no comments.
void print_totals_heading(const struct tally *tally,
			  const struct table_request *request, FILE *out);
