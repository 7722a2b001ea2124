#include "writers/table/cells.h"

#include <inttypes.h>

#include "writers/comments.h"

struct cell samples_cell(const struct tally *tally, uint32_t event,
			 const struct cost *cost)
{
	return tally->events[event].uncounted ? NO_CELL
					      : cell_integer(cost->samples);
}

struct cell seconds_cell(const struct tally *tally, uint32_t event,
			 const struct cost *cost)
{
	const struct event_summary *whole = &tally->events[event];

	if (!whole->is_clock)
		return NO_CELL;
	return cell_seconds(cost->weight, whole->total.weight,
			    whole->uncounted ? 0 : whole->total.samples);
}

struct cell percent_cell(const struct tally *tally, uint32_t event,
			 const struct cost *cost)
{
	const uint64_t whole = tally->events[event].total.weight;

	return whole ? cell_percent((double)cost->weight / (double)whole)
		     : NO_CELL;
}

struct cell calls_cell(const struct cost *cost)
{
	return cost->calls ? cell_integer(cost->calls) : NO_CELL;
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

struct cell basis_cell(const struct tally *tally)
{
	static const char *const words[] = {
		[TOTALS_MEASURED] = "measured", [TOTALS_ESTIMATED] = "estimated"
	};

	return cell_text(words[tally->totals]);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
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

	if (summary->uncounted)
		buffer_puts(&text, "an unknown number of samples");
	else
		buffer_printf(&text, "%" PRIu64 " sample%s", total->samples,
			      plural(total->samples));
	if (*name && strcmp(name, EVENT_SAMPLES) != 0)
		buffer_printf(&text, " of %s", name);
	if (summary->is_clock)
		buffer_printf(&text, seconds < 1 ? ", %.3g s" : ", %.2f s",
			      seconds);
	else if (total->weight != total->samples)
		buffer_printf(&text, ", weighing %" PRIu64 " %s", total->weight,
			      strcmp(unit, UNIT_COUNT) ? unit : "in all");
	if (total->calls)
		buffer_printf(&text, ", %" PRIu64 " call%s", total->calls,
			      plural(total->calls));
	if (prof->selection)
		buffer_printf(&text, "; with %s",
			      profile_text(prof, prof->selection));
	if (filtered)
		buffer_printf(
			&text, "; %.2f%% of the profile before it was filtered",
			100 * (double)total->weight /
				((double)total->weight + (double)filtered));
	return buffer_take(&text);
}

const char *totals_caveat(const struct tally *tally)
{
	if (tally->totals == TOTALS_MEASURED || !tally->entries.len)
		return NULL;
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
	AUTO_FREE char *about = describe_event(tally, tally->query.event);
	const char *caveat = totals_caveat(tally);

	if (grid_has_comments(&request->grid)) {
		say_comment(out, "%s", about);
		if (caveat)
			say_wrapped(out, "# ", "# ", caveat);
	} else if (caveat) {
		remarks_add(request->remarks, "%s", caveat);
	}
}
