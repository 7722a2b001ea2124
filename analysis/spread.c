#include "analysis/spread.h"

#include "analysis/callgraph.h"

void spreads_clear(struct spreads *spreads)
{
	tally_free(TAKE(spreads->finer));
	free(TAKE(spreads->of_entry));
}

static size_t count_values(const struct tally *finer,
			   const struct profile *whole, enum key key)
{
	const struct profile *prof =
		key == KEY_RUN || key == KEY_PROCESS || key == KEY_THREAD
			? whole
			: finer->prof;
	AUTO_TABLE TABLE(struct digest) values = { 0 };
	AUTO_FREE bool *seen = xcalloc(prof->contexts.len, sizeof(*seen));
	struct keying by = finer->query.by;

	// A rank that took no sample is a rank still.
	if (key == KEY_RUN && !prof->selection)
		return prof->runs.len - 1;
	by.keys = KEY_BIT(key);
	vec_each (row, &prof->rows) {
		if (seen[row->context] ||
		    !row_is_of(prof, row, finer->query.event))
			continue;

		const struct digest value =
			key_digest_of_context(prof, &by, row->context);

		seen[row->context] = true;
		table_intern(&values, &value);
	}
	return values.len;
}

// Until the end, `mean` holds the sum.
static void spread_add(struct spread *spread, const struct tally_entry *entry,
		       uint64_t weight)
{
	spread->least = spread->present++ ? MIN(spread->least, weight) : weight;
	spread->mean += weight;
	if (weight > spread->most) {
		spread->most = weight;
		spread->heaviest = entry;
	}
}

struct spreads spreads_of(struct tally *tally, const struct profile *whole,
			  enum key key, bool of_totals)
{
	struct query query = tally->query;
	AUTO_VEC u32_vec order = { 0 };

	query.by.keys |= KEY_BIT(key);
	query.totals = of_totals;
	query.total_bounds = false;
	query.events[1] = 0;

	struct spreads spreads = { .finer = tally_new(tally->prof, &query) };

	if (of_totals)
		callgraph_estimate_totals(spreads.finer);
	spreads.values = count_values(spreads.finer, whole, key);
	if (of_totals && spreads.finer->totals == TOTALS_UNKNOWN)
		return spreads;
	vec_each (entry, &spreads.finer->entries)
		tally_entry_of(tally, entry->frame, entry->context);
	spreads.of_entry = xcalloc(tally->entries.len, sizeof(struct spread));
	// In order, so that a tie for the most is broken the same way each
	// time.
	tally_rank(spreads.finer, of_totals, &order);
	vec_each (index, &order) {
		const struct tally_entry *entry =
			&spreads.finer->entries.at[*index];

		spread_add(&spreads.of_entry[tally_entry_of(tally, entry->frame,
							    entry->context)],
			   entry,
			   of_totals ? entry->total.weight
				     : entry->self.weight);
	}
	for (size_t i = 0; i < tally->entries.len; i++) {
		struct spread *spread = &spreads.of_entry[i];

		if (spread->present < spreads.values)
			spread->least = 0;
		if (spread->mean)
			spread->imbalance = (double)spread->most *
					    (double)spreads.values /
					    (double)spread->mean;
		spread->mean = round_to_u64((double)spread->mean /
					    (double)MAX(spreads.values, 1U));
	}
	return spreads;
}
