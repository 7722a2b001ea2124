// The order of a tally's entries, which depends on nothing but their contents.
#include "analysis/tally.h"

struct ranked_entry {
	// Each is inverted, so that the greatest comes first.
	uint64_t total, weight, samples, calls;
	uint64_t step, event_rank;
	uint32_t entry;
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
	const int order = keying_has(&tally->request.by, KEY_FUNCTION)
				  ? strcmp(x->function, y->function)
				  : 0;

	if (order)
		return order;
	return keys_compare(tally->prof, &tally->request.by,
			    (const uint32_t[]){ x->frame, y->frame },
			    (const uint32_t[]){ x->context, y->context });
}

// A table by time is in the order of time.
static uint64_t step_of(const struct tally *tally,
			const struct tally_entry *entry)
{
	return keying_has(&tally->request.by, KEY_TIME)
		       ? tally->prof->contexts.at[entry->context].step
		       : 0;
}

static bool is_tie(const struct ranked_entry *a, const struct ranked_entry *b)
{
	return !memcmp(a, b, offsetof(struct ranked_entry, entry));
}

void tally_rank_all(const struct tally *tally, bool by_total,
		    u32_vec *order_out)
{
	AUTO_FREE uint32_t *event_ranks = rank_events(tally);
	AUTO_VEC VEC(struct ranked_entry) ranked = { 0 };

	for (uint32_t i = 0; i < tally->entries.len; i++) {
		const struct tally_entry *entry = &tally->entries.at[i];
		const struct cost *self = &entry->self;

		vec_push(&ranked,
			 (struct ranked_entry){
				 by_total ? ~entry->total.weight : 0,
				 ~self->weight, ~self->samples, ~self->calls,
				 step_of(tally, entry),
				 event_ranks[tally_event(tally, entry)], i });
	}
	// The sort keeps the order of equals, so the last key decides most.
	vec_sort_by(&ranked, calls);
	vec_sort_by(&ranked, samples);
	vec_sort_by(&ranked, weight);
	vec_sort_by(&ranked, total);
	vec_sort_by(&ranked, step);
	vec_sort_by(&ranked, event_rank);
	order_out->len = 0;
	for (size_t i = 0, first = 0; i < ranked.len; i++) {
		prefetch(tally->entries.at[ranked.at[i].entry].function);
		vec_push(order_out, ranked.at[i].entry);
		if (i + 1 < ranked.len &&
		    is_tie(&ranked.at[i], &ranked.at[i + 1]))
			continue;
		qsort_r(order_out->at + first, i + 1 - first, sizeof(uint32_t),
			compare_keys, (void *)tally);
		first = i + 1;
	}
}

void tally_rank(const struct tally *tally, bool by_total, u32_vec *order_out)
{
	size_t kept = 0;

	tally_rank_all(tally, by_total, order_out);
	vec_each (index, order_out) {
		const struct tally_entry *entry = &tally->entries.at[*index];

		if (entry->self.samples || entry->self.calls ||
		    entry->possible_weight || entry->total.samples ||
		    entry->total.weight)
			order_out->at[kept++] = *index;
	}
	order_out->len = kept;
}
