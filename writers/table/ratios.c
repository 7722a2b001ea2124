#include "writers/table/ratios.h"

#include <math.h>

#include "analysis/tally.h"
#include "base/escape.h"
#include "writers/comments.h"
#include "writers/words.h"

enum {
	// So many pairs get a line, and so many of those their functions too.
	MOST_PAIRS = 6,
	DETAILED_PAIRS = 2,
	FUNCTIONS = 3,
	// The ratio of a function with fewer samples says next to nothing.
	LEAST_SAMPLES = 10,
};

// The counters' names, or their ends after a common start, as "LLC-load" is.
static const struct counter_pair {
	const char *over, *under, *words;
} pairs[] = {
	{ "instructions", "cycles", "instructions per cycle" },
	{ "instructions", "cpu-cycles", "instructions per cycle" },
	{ "cache-misses", "cache-references", NULL },
	{ "branch-misses", "branches", NULL },
	{ "branch-misses", "branch-instructions", NULL },
	{ "-load-misses", "-loads", NULL },
	{ "-store-misses", "-stores", NULL },
};

// A bit for each of user, kernel and hypervisor mode that the event is kept to.
static unsigned modes_of(struct span name)
{
	static const char letters[] = "ukh";
	unsigned modes = 0;

	for (size_t i = name.len; i-- > 0;) {
		const char *letter = strchr(letters, name.at[i]);

		if (name.at[i] == ':' || name.at[i] == '/')
			return modes;
		if (letter)
			modes |= 1U << (letter - letters);
	}
	return 0;
}

static bool are_pair(const struct counter_pair *pair, struct span over,
		     struct span under)
{
	struct span first = event_counter(over), second = event_counter(under);

	if (!span_ends(first, pair->over) || !span_ends(second, pair->under))
		return false;
	first.len -= strlen(pair->over);
	second.len -= strlen(pair->under);
	return span_equal(first, second) &&
	       (*pair->over == '-' || !first.len) &&
	       modes_of(over) == modes_of(under);
}

// "1.25 (1.21 to 1.29)", or the same in percent.
static void put_ratio(struct buffer *out, const struct counter_pair *pair,
		      const struct amount amounts[2], double left_out)
{
	const double scale = pair->words ? 1 : 100;
	const double ratio =
		(double)amounts[0].cost.weight / (double)amounts[1].cost.weight;
	struct interval interval = { 0 };
	const bool has_interval =
		ratio_interval(&amounts[0], &amounts[1], left_out, &interval) &&
		isfinite(interval.high);
	// No more can miss than were tried, whatever chance makes of two
	// counts.
	const double most = !pair->words && has_interval && interval.low <= 1
				    ? 1
				    : INFINITY;

	buffer_printf(out, "%.2f%s", scale * MIN(ratio, most),
		      pair->words ? "" : "%");
	if (has_interval)
		buffer_printf(out, " (%.2f to %.2f)", scale * interval.low,
			      scale * MIN(interval.high, most));
}

// Those with most cycles, or with most misses.
static void print_functions(const struct profile *prof,
			    const struct counter_pair *pair,
			    const struct query *asked, FILE *out)
{
	const size_t lead = pair->words != NULL;
	const struct query query = {
		.by.keys = KEY_BIT(KEY_FUNCTION),
		.events = { asked->events[lead], asked->events[!lead] },
	};
	AUTO(tally_free) struct tally *tally = tally_new(prof, &query);
	AUTO_VEC u32_vec order = { 0 };
	SCOPED(buffer_clear) struct buffer ratio = { 0 };

	tally_rank(tally, false, &order);
	order.len = MIN(order.len, (size_t)FUNCTIONS);
	vec_each (index, &order) {
		const struct tally_entry *entry = &tally->entries.at[*index];
		const bool is_unnamed =
			prof->frames.at[entry->frame].reason && *entry->module;
		const struct amount amounts[] = {
			tally_amount(tally, entry, lead, false),
			tally_amount(tally, entry, !lead, false),
		};

		if (!amounts[1].cost.weight ||
		    entry->self.samples < LEAST_SAMPLES)
			continue;
		ratio.len = 0;
		put_ratio(&ratio, pair, amounts, asked->left_out);
		say_comment(out, "  %-26s %s%s%s", buffer_text(&ratio),
			    words_of_name(entry->function).text,
			    is_unnamed ? " in " : "",
			    is_unnamed ? entry->module : "");
	}
}

static void print_whole(const struct profile *prof,
			const struct event_summary *events,
			const struct counter_pair *pair,
			const struct query *query, FILE *out)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	struct amount amounts[2];

	for (size_t i = 0; i < 2; i++) {
		const struct event_summary *whole = &events[query->events[i]];

		amounts[i] = (struct amount){ whole, whole->total,
					      whole->total.weight,
					      whole->total.weight };
	}
	put_ratio(&text, pair, amounts, query->left_out);
	if (pair->words)
		buffer_printf(&text, " %s", pair->words);
	else
		buffer_printf(&text, " of %.*s miss",
			      SPAN_ARG(event_counter(span_of(
				      event_name(prof, query->events[1])))));
	buffer_puts(&text, "; see flat");
	for (size_t i = 0; i < 2; i++) {
		buffer_puts(&text, " --event ");
		escape_path_for_shell(&text,
				      event_name(prof, query->events[i]));
	}
	say_comment(out, "%s", buffer_text(&text));
}

// The event that the first one is to be divided by, or zero.
static uint32_t find_under(const struct profile *prof,
			   const struct event_summary *events,
			   const struct counter_pair *pair, uint32_t over)
{
	for (uint32_t under = 1; under < prof->events.len; under++)
		if (events[under].total.weight &&
		    are_pair(pair, span_of(event_name(prof, over)),
			     span_of(event_name(prof, under))))
			return under;
	return 0;
}

void ratios_find_pair(const struct profile *prof,
		      const struct event_summary *events, uint32_t event,
		      uint32_t pair_out[2])
{
	for (size_t i = 0; i < ARRAY_LEN(pairs); i++)
		for (uint32_t over = 1; over < prof->events.len; over++) {
			const uint32_t under =
				over == event ? find_under(prof, events,
							   &pairs[i], over)
					      : event;

			if (!under || !events[over].total.weight ||
			    !are_pair(&pairs[i],
				      span_of(event_name(prof, over)),
				      span_of(event_name(prof, under))))
				continue;
			pair_out[0] = over;
			pair_out[1] = under;
			return;
		}
}

const char *ratios_words(const struct profile *prof, const uint32_t pair[2])
{
	for (size_t i = 0; i < ARRAY_LEN(pairs); i++)
		if (are_pair(&pairs[i], span_of(event_name(prof, pair[0])),
			     span_of(event_name(prof, pair[1]))))
			return pairs[i].words;
	return NULL;
}

void ratios_print(const struct profile *prof, double left_out, FILE *out)
{
	if (prof->events.len <= 2)
		return;

	AUTO_FREE struct event_summary *events = events_summarize(prof);
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_LEN(pairs); i++)
		for (uint32_t over = 1;
		     over < prof->events.len && count < MOST_PAIRS; over++) {
			if (!events[over].total.weight ||
			    !span_ends(event_counter(
					       span_of(event_name(prof, over))),
				       pairs[i].over))
				continue;

			const struct query query = {
				.events = { over, find_under(prof, events,
							     &pairs[i], over) },
				.left_out = left_out,
			};

			if (!query.events[1])
				continue;
			if (!count)
				fputs("#\n", out);
			print_whole(prof, events, &pairs[i], &query, out);
			if (count++ < DETAILED_PAIRS)
				print_functions(prof, &pairs[i], &query, out);
		}
}
