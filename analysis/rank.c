// The order of a tally's entries, which depends on nothing but their contents.
#include "analysis/tally.h"

// What entries are ordered by, from the least decisive.
enum rank_key {
	RANK_BESIDE,
	RANK_CALLS,
	RANK_SAMPLES,
	RANK_WEIGHT,
	RANK_TOTAL,
	RANK_STEP,
	RANK_EVENT,
	RANK_KEY_COUNT,
};

// The least comes first, so amounts are inverted.
struct rank_keys {
	uint64_t of[RANK_KEY_COUNT];
};

static int compare_events(const void *a, const void *b, void *context)
{
	const struct tally *tally = context;
	const struct profile *prof = tally->prof;
	const uint32_t x = *(const uint32_t *)a;
	const uint32_t y = *(const uint32_t *)b;
	int order = COMPARE(tally->events[y].total.samples,
			    tally->events[x].total.samples);

	if (!order)
		order = strcmp(event_name(prof, x), event_name(prof, y));
	if (!order)
		order = strcmp(event_unit(prof, x), event_unit(prof, y));
	return order;
}

// For the caller to free.
static uint32_t *rank_events(const struct tally *tally)
{
	AUTO_VEC u32_vec order = { 0 };
	uint32_t *ranks = xcalloc(tally->prof->events.len, sizeof(*ranks));

	for (uint32_t event = 0; event < tally->prof->events.len; event++)
		vec_push(&order, event);
	vec_sort(&order, compare_events, tally);
	for (uint32_t rank = 0; rank < order.len; rank++)
		ranks[order.at[rank]] = rank;
	return ranks;
}

static int compare_keys(const void *a, const void *b, void *context)
{
	const struct tally *tally = context;
	const struct tally_entry *x = &tally->entries.at[*(const uint32_t *)a];
	const struct tally_entry *y = &tally->entries.at[*(const uint32_t *)b];
	const int order = keying_has(&tally->query.by, KEY_FUNCTION)
				  ? strcmp(x->function, y->function)
				  : 0;

	if (order)
		return order;
	return keys_compare(tally->prof, &tally->query.by,
			    (const uint32_t[]){ x->frame, y->frame },
			    (const uint32_t[]){ x->context, y->context });
}

// A table by time is in the order of time.
static uint64_t step_of(const struct tally *tally,
			const struct tally_entry *entry)
{
	return keying_has(&tally->query.by, KEY_TIME)
		       ? tally->prof->contexts.at[entry->context].step
		       : 0;
}

// Of the first further event that the entry has any of.
static uint64_t weight_beside(const struct tally *tally, size_t index)
{
	uint64_t weight = 0;

	for (size_t i = 0; !weight && i + 1 < query_event_count(&tally->query);
	     i++)
		weight = MAX(tally->beside[i].at[index].self.weight,
			     tally->beside[i].at[index].total.weight);
	return weight;
}

// For each entry, and for the caller to free.
static struct rank_keys *keys_of_entries(const struct tally *tally,
					 bool by_total)
{
	AUTO_FREE uint32_t *event_ranks = rank_events(tally);
	struct rank_keys *keys =
		xrealloc(NULL, tally->entries.len, sizeof(*keys));

	for (size_t i = 0; i < tally->entries.len; i++) {
		const struct tally_entry *entry = &tally->entries.at[i];

		keys[i] = (struct rank_keys){ {
			[RANK_BESIDE] = ~weight_beside(tally, i),
			[RANK_CALLS] = ~entry->self.calls,
			[RANK_SAMPLES] = ~entry->self.samples,
			[RANK_WEIGHT] = ~entry->self.weight,
			[RANK_TOTAL] = by_total ? ~entry->total.weight : 0,
			[RANK_STEP] = step_of(tally, entry),
			[RANK_EVENT] = event_ranks[tally_event(tally, entry)],
		} };
	}
	return keys;
}

void tally_rank_all(const struct tally *tally, bool by_total,
		    u32_vec *order_out)
{
	AUTO_FREE struct rank_keys *keys = keys_of_entries(tally, by_total);
	AUTO_VEC keyed_index_vec list = { 0 };

	vec_extend(&list, tally->entries.len);
	for (size_t i = 0; i < list.len; i++)
		list.at[i].index = i;
	for (enum rank_key key = 0; key < RANK_KEY_COUNT; key++) {
		vec_each (item, &list)
			item->key = keys[item->index].of[key];
		sort_keyed(&list);
	}
	order_out->len = 0;
	vec_each (item, &list)
		vec_push(order_out, (uint32_t)item->index);

	uint32_t *order = order_out->at;

	for (size_t first = 0, end = 1; first < list.len; end++) {
		if (end < list.len && !memcmp(&keys[order[first]],
					      &keys[order[end]], sizeof(*keys)))
			continue;
		qsort_r(order + first, end - first, sizeof(*order),
			compare_keys, (void *)tally);
		first = end;
	}
}

static bool holds_anything(const struct tally *tally, uint32_t index)
{
	const struct tally_entry *entry = &tally->entries.at[index];

	return entry->self.samples || entry->self.calls ||
	       entry->possible_weight || entry->total.samples ||
	       entry->total.weight || weight_beside(tally, index);
}

void tally_rank(const struct tally *tally, bool by_total, u32_vec *order_out)
{
	tally_rank_all(tally, by_total, order_out);
	vec_keep_if(index, order_out, holds_anything(tally, *index));
}
