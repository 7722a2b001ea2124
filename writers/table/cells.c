#include "writers/table/cells.h"

#include <inttypes.h>
#include <math.h>

#include "writers/comments.h"
#include "writers/words.h"

struct cell seconds_cell(const struct event_summary *whole, uint64_t weight)
{
	if (!whole->is_clock)
		return NO_CELL;
	return cell_seconds(weight, whole->total.weight,
			    whole->uncounted ? 0 : whole->total.samples);
}

// To three digits or more, however small it is, and to four from 1 on.
static struct cell fine_cell(double value)
{
	if (!isfinite(value))
		return NO_CELL;

	const int zeros = value > 0 ? -(int)floor(log10(value)) : 0;

	return cell_decimal(value, MAX(zeros + (zeros > 0 ? 2 : 3), 0));
}

struct cell single_cell(const struct tally *tally,
			const struct tally_entry *entry,
			enum single_figure figure, bool is_total)
{
	static const double shares[] = { 0, 0.5, 0.99, 1 };
	const double second = (double)NS_PER_SECOND;

	if (entry && figure == SINGLE_LONGEST_WAIT) {
		const uint64_t ns = MAX(entry->self.longest_ns,
					is_total ? entry->total.longest_ns : 0);

		return ns ? fine_cell((double)ns / second) : NO_CELL;
	}

	const struct call_lengths *lengths =
		entry ? tally_lengths(tally, entry) : NULL;

	if (!lengths)
		return NO_CELL;
	if (figure == SINGLE_SLOWEST_AT)
		return cell_decimal((double)lengths->slowest_at_ns / second, 3);
	return fine_cell(
		(double)call_lengths_quantile(lengths, shares[figure]) /
		second);
}

static struct cell ratio_cell(const struct tally *tally,
			      enum column_shows shows,
			      const struct amount *amounts)
{
	struct interval interval;

	if (shows == SHOWS_RATIO)
		return amounts[1].cost.weight
			       ? fine_cell((double)amounts[0].cost.weight /
					   (double)amounts[1].cost.weight)
			       : NO_CELL;
	if (!ratio_interval(&amounts[0], &amounts[1], tally->query.left_out,
			    &interval))
		return NO_CELL;
	return fine_cell(shows == SHOWS_RATIO_LOW ? interval.low
						  : interval.high);
}

struct cell amount_cell(const struct tally *tally, const struct column *column,
			const struct amount *amounts)
{
	static const char *const bases[] = {
		[TOTALS_MEASURED] = "measured", [TOTALS_ESTIMATED] = "estimated"
	};
	const struct event_summary *whole = amounts->whole;
	const struct cost *cost = &amounts->cost;
	struct interval interval;

	switch (column->shows) {
	case SHOWS_BASIS:
		return cell_text(bases[tally->totals]);
	case SHOWS_SAMPLES:
		return whole->uncounted ? NO_CELL : cell_integer(cost->samples);
	case SHOWS_WEIGHT:
		return cell_integer(cost->weight);
	case SHOWS_SECONDS:
		return seconds_cell(whole, cost->weight);
	case SHOWS_PERCENT:
		return whole->total.weight
			       ? cell_percent((double)cost->weight /
					      (double)whole->total.weight)
			       : NO_CELL;
	case SHOWS_LOW:
	case SHOWS_HIGH:
		if (!amount_interval(amounts, tally->query.left_out, &interval))
			return NO_CELL;
		return cell_percent(column->shows == SHOWS_LOW ? interval.low
							       : interval.high);
	case SHOWS_CALLS:
		// None were counted where code was built without -pg.
		return cost->calls ? cell_integer(cost->calls) : NO_CELL;
	case SHOWS_PER_CALL:
		return cost->calls && whole->is_clock
			       ? fine_cell((double)cost->weight /
					   (double)cost->calls /
					   (double)NS_PER_SECOND)
			       : NO_CELL;
	default:
		return ratio_cell(tally, column->shows, amounts);
	}
}

struct cell key_cell(const struct tally *tally, const struct tally_entry *entry,
		     enum key key, struct buffer *scratch)
{
	const char *text = tally_text(tally, entry, key, scratch);

	if (key != KEY_TIME || !text)
		return cell_text(text);

	struct cell cell = cell_decimal(strtod(text, NULL),
					(int)strlen(strchr(text, '.') + 1));

	cell.ascends = true;
	return cell;
}

const char *event_words(const struct profile *prof, uint32_t event)
{
	const char *name = event_name(prof, event);

	if (!strcmp(name, EVENT_CPU))
		return "CPU time";
	return strcmp(name, EVENT_WALL) ? name : "elapsed time";
}

char *describe_event(const struct tally *tally, uint32_t event)
{
	const struct profile *prof = tally->prof;
	const struct event_summary *summary = &tally->events[event];
	const struct cost *total = &summary->total;
	const char *name = event_name(prof, event);
	const char *unit = event_unit(prof, event);
	const double seconds = (double)total->weight / (double)NS_PER_SECOND;
	const uint64_t filtered = prof->events.at[event].filtered.weight;
	struct buffer text = { 0 };

	if (summary->uncounted && summary->is_exact)
		buffer_puts(&text,
			    summary->is_clock ? "timings" : "an exact count");
	else if (summary->uncounted)
		buffer_puts(&text, "an unknown number of samples");
	else
		buffer_puts(&text, COUNT(total->samples, "sample"));
	if (*name && strcmp(name, EVENT_SAMPLES) != 0)
		buffer_printf(&text, " of %s", event_words(prof, event));
	if (summary->is_clock)
		buffer_printf(&text, seconds < 1 ? ", %.3g s" : ", %.2f s",
			      seconds);
	else if (total->weight != total->samples)
		buffer_printf(&text, ", weighing %" PRIu64 " %s", total->weight,
			      strcmp(unit, UNIT_COUNT) ? unit : "in all");
	if (total->calls)
		buffer_printf(&text, ", %s", COUNT(total->calls, "call"));
	if (prof->selection)
		buffer_printf(&text, "; with %s",
			      profile_text(prof, prof->selection));
	if (filtered)
		buffer_printf(
			&text, "; %.2f%% of the whole",
			100 * (double)total->weight /
				((double)total->weight + (double)filtered));
	return buffer_take(&text);
}

void print_events(const struct tally *tally, FILE *out)
{
	for (size_t i = 0; i < query_event_count(&tally->query); i++) {
		AUTO_FREE char *about =
			describe_event(tally, tally->query.events[i]);

		say_comment(out, "%s", about);
	}
}

const char *totals_caveat(const struct tally *tally)
{
	if (tally->totals == TOTALS_MEASURED || !tally->prof->rows.len)
		return NULL;
	if (tally->totals == TOTALS_ESTIMATED &&
	    tally->events[tally->query.event].has_inclusive)
		return "totals are estimates: the file has what each caller "
		       "spent in a function, but no whole stacks; 'profkit "
		       "graph' shows what was measured";
	if (tally->totals == TOTALS_ESTIMATED &&
	    tally->uncalled_weight >
		    tally->events[tally->query.event].total.weight / 20)
		return "totals are estimates: a function's time is split among "
		       "its callers as if every call cost the same, and some "
		       "has no counted caller at all; "
		       "'profkit audit' says how much";
	if (tally->totals == TOTALS_ESTIMATED)
		return "totals are estimates: a function's time is split among "
		       "its callers as if every call cost the same";
	if (tally->events[tally->query.event].has_arcs)
		return "totals are unknown: this profile has no stacks, and "
		       "they can be estimated only for whole functions whose "
		       "callers were counted";
	return "totals are unknown: this profile has no stacks; 'profkit "
	       "record' and 'perf record -g' take them";
}

void print_totals_heading(const struct tally *tally,
			  const struct table_request *request, FILE *out)
{
	const char *caveat = totals_caveat(tally);

	if (grid_has_comments(&request->grid)) {
		print_events(tally, out);
		if (caveat)
			say_wrapped(out, "# ", "# ", caveat);
	} else if (caveat) {
		remarks_add(request->remarks, "%s", caveat);
	}
}
