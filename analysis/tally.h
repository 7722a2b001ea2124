// Rows summed by keys: the flat profile, with each share's interval.
#pragma once

#include "analysis/doubt.h"
#include "analysis/query.h"
#include "model/call_lengths.h"

struct tally_entry {
	// A frame and a context that have the entry's keys.
	uint32_t frame, context;
	// The names of that frame's function and module, which sorting and
	// printing would otherwise wait on memory for.
	const char *function, *module;
	struct cost self, total;
	// The self weight that is the entry's beyond doubt, and the most that
	// could be, with all that is shared, ambiguous or unplaced.
	uint64_t sure_weight, possible_weight;
	// The same for the total, with every stack that may lack it.
	uint64_t sure_total, possible_total;
};

enum totals {
	TOTALS_UNKNOWN,
	TOTALS_MEASURED,
	TOTALS_ESTIMATED,
};

typedef VEC(struct tally_entry) tally_entry_vec;

struct tally {
	const struct profile *prof;
	struct query query;
	// In no order until tally_rank. An entry may hold nothing.
	tally_entry_vec entries;
	// The same entries, with the costs of each further event of the query.
	tally_entry_vec beside[MOST_EVENTS - 1];
	// By entry, as far as the last that has timed calls.
	VEC(struct call_lengths) lengths;
	// Indexed by event.
	struct event_summary *events;
	enum totals totals;
	// Of estimated totals: the weight in or under the entries, other than
	// main, that no counted call reaches, and the heaviest of them. Zero
	// where there is no main.
	uint64_t uncalled_weight;
	uint32_t most_uncalled;
	// About how much of the entries' weight is the profiler's own.
	uint64_t overhead;

	struct tally_index *index;
};

// The profile must be symbolized, and stay unchanged while the tally lives.
struct tally *tally_new(const struct profile *prof, const struct query *query);
// One without entries, for an answer that is not a table of keys.
struct tally *tally_of_events(const struct profile *prof,
			      const struct query *query);
void tally_free(struct tally *tally);
DEFINE_AUTO(struct tally, tally_free)

// The index of the entry for a frame in a context, which is added if it is new.
uint32_t tally_entry_of(struct tally *tally, uint32_t frame, uint32_t context);
// Whether an arc only goes on from a function into a part that the compiler
// split off it, and so is no call to the tally's entry.
bool tally_is_inner_arc(const struct tally *tally, const struct row *arc);

// Replaces the vector's contents with the indexes of the entries that hold
// anything, by event and then by weight (total weight first, if `by_total`),
// with ties broken fully.
void tally_rank(const struct tally *tally, bool by_total, u32_vec *order_out);
// The same for every entry.
void tally_rank_all(const struct tally *tally, bool by_total,
		    u32_vec *order_out);

static inline uint32_t tally_event(const struct tally *tally,
				   const struct tally_entry *entry)
{
	return tally->query.event
		       ?: tally->prof->contexts.at[entry->context].event;
}

// Null unless some of the entry's calls were timed.
static inline const struct call_lengths *
tally_lengths(const struct tally *tally, const struct tally_entry *entry)
{
	const size_t index = (size_t)(entry - tally->entries.at);

	return index < tally->lengths.len && tally->lengths.at[index].calls
		       ? &tally->lengths.at[index]
		       : NULL;
}

// A weight's share of the entry's event, from 0 to 1; 0 if that has no weight.
double tally_share(const struct tally *tally, const struct tally_entry *entry,
		   uint64_t weight);
// What an entry has of the query's event with that index.
struct amount tally_amount(const struct tally *tally,
			   const struct tally_entry *entry, size_t which,
			   bool is_total);
// The 95% interval of the self share. False if the samples are not counted.
bool tally_interval(const struct tally *tally, const struct tally_entry *entry,
		    struct interval *interval_out);

static inline const char *tally_text(const struct tally *tally,
				     const struct tally_entry *entry,
				     enum key key, struct buffer *scratch)
{
	if (key == KEY_FUNCTION)
		return entry->function;
	if (key == KEY_MODULE)
		return *entry->module ? entry->module : NULL;
	return key_text(tally->prof, &tally->query.by, key, entry->frame,
			entry->context, scratch);
}
