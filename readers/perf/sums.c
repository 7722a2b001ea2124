#include "readers/perf/sums.h"

enum {
	// As many as an index of 4 MiB holds.
	MOST_SUMS = 320000,
	MOST_SAMPLES = 1 << 30,
	// Where summing has saved next to nothing, it rests for so many moves.
	RESTING_MOVES = 7,
	BUCKETS = 1 << 17,
	BUCKET_CODE_BYTES = 64,
};

uint32_t trace_stack(struct profile *prof, const struct sample_stack *trace)
{
	if (!trace->module)
		return trace->callers ?: profile_no_stack(prof);
	return profile_stack(prof, trace->callers,
			     profile_point(prof, trace->module, trace->addr));
}

void sums_clear(struct sums *sums)
{
	table_clear(&sums->entries);
}

// Makes the `callers` of each entry its whole stack.
static void add_leaves(struct profile *prof, struct sample_sum *entries,
		       size_t count)
{
	struct location points[TABLE_BATCH];
	struct stack stacks[TABLE_BATCH];
	struct sample_sum *owners[TABLE_BATCH];
	uint32_t indexes[TABLE_BATCH];
	size_t len = 0;

	for (struct sample_sum *entry = entries; entry < entries + count;
	     entry++) {
		if (entry->module) {
			owners[len] = entry;
			points[len++] =
				(struct location){ .addr = entry->addr,
						   .module = entry->module,
						   .kind = LOCATION_POINT };
		} else if (!entry->callers) {
			entry->callers = profile_no_stack(prof);
		}
	}
	if (!len)
		return;
	table_intern_many_before(&prof->locations, points, len, frame, indexes);
	for (size_t i = 0; i < len; i++)
		stacks[i] = (struct stack){ owners[i]->callers, indexes[i] };
	table_intern_many(&prof->stacks, stacks, len, indexes);
	for (size_t i = 0; i < len; i++)
		owners[i]->callers = indexes[i];
}

static size_t bucket_of(const struct sample_sum *sum)
{
	return sum->addr / BUCKET_CODE_BYTES % BUCKETS;
}

// The entries' indexes, for the caller to free. Those in the same code are put
// together. Their rows, locations and frames then lie in the same order in the
// profile, and every later pass over it waits less for memory.
static uint32_t *order_entries(const struct sums *sums)
{
	uint32_t *order = xcalloc(sums->entries.len, sizeof(*order));

	if (sums->entries.len < BUCKETS / 8) {
		for (uint32_t i = 0; i < sums->entries.len; i++)
			order[i] = i;
		return order;
	}

	AUTO_FREE uint32_t *starts = xcalloc(BUCKETS + 1, sizeof(*starts));

	vec_each (sum, &sums->entries)
		starts[bucket_of(sum) + 1]++;
	for (size_t i = 0; i < BUCKETS; i++)
		starts[i + 1] += starts[i];
	for (uint32_t i = 0; i < sums->entries.len; i++)
		order[starts[bucket_of(&sums->entries.at[i])]++] = i;
	return order;
}

static void move_sums(struct sums *sums)
{
	AUTO_FREE uint32_t *order = order_entries(sums);
	struct sample_sum batch[TABLE_BATCH];
	const struct sample_sum *first_sum = sums->entries.at;
	// While time moves on, only one step's rows can be there already.
	struct row_batch rows = {
		.are_distinct = sums->entries.len &&
				first_sum->time_ns !=
					first_sum[sums->entries.len - 1].time_ns
	};
	const bool is_first = !sums->prof->rows.len;

	table_drop_index(&sums->entries);
	if (is_first) {
		vec_reserve(&sums->prof->rows, sums->entries.len);
		table_reserve(&sums->prof->locations, sums->entries.len);
		table_reserve(&sums->prof->stacks, sums->entries.len);
	}
	for (size_t first = 0; first < sums->entries.len;
	     first += TABLE_BATCH) {
		const size_t len = MIN(sums->entries.len - first, TABLE_BATCH);

		for (size_t i = 0; i < len; i++)
			batch[i] = sums->entries.at[order[first + i]];
		add_leaves(sums->prof, batch, len);
		for (size_t i = 0; i < len; i++) {
			const struct row row = { batch[i].time_ns,
						 batch[i].callers,
						 batch[i].context,
						 { .samples = batch[i].samples,
						   .weight = batch[i].weight,
						   .squares =
							   batch[i].squares } };

			if (is_first)
				profile_append(sums->prof, &row);
			else
				profile_add_soon(sums->prof, &rows, &row);
		}
	}
	profile_flush(sums->prof, &rows);
	if (sums->unsummed_moves)
		sums->unsummed_moves--;
	else if (rows.are_distinct && sums->entries.len > MOST_SUMS &&
		 sums->entries.len > sums->samples - sums->samples / 8)
		sums->unsummed_moves = RESTING_MOVES;
	sums->entries.len = 0;
	sums->samples = 0;
}

void sums_take_batch(struct sums *sums)
{
	const bool rests = sums->unsummed_moves > 0;
	uint32_t indexes[TABLE_BATCH];

	// Room that is never touched costs less than growing by steps.
	if (sums->entries.len > MOST_SUMS / 16)
		vec_reserve(&sums->entries, MOST_SUMS + TABLE_BATCH);
	if (!rests)
		table_intern_many_before(&sums->entries, sums->batch,
					 sums->batch_len, samples, indexes);
	for (size_t i = 0; i < sums->batch_len; i++) {
		if (rests) {
			indexes[i] = (uint32_t)sums->entries.len;
			vec_push(&sums->entries, sums->batch[i]);
		}

		struct sample_sum *sum = &sums->entries.at[indexes[i]];

		sum->samples++;
		sum->weight = add_saturating(sum->weight, sums->weights[i]);
		sum->squares +=
			(double)sums->weights[i] * (double)sums->weights[i];
	}
	sums->samples += (uint32_t)sums->batch_len;
	sums->batch_len = 0;
	if (sums->entries.len > MOST_SUMS || sums->samples > MOST_SAMPLES)
		move_sums(sums);
}

void sums_flush(struct sums *sums)
{
	sums_take_batch(sums);
	move_sums(sums);
	sums_clear(sums);
}
