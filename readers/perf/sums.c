#include "readers/perf/sums.h"

enum {
	// As many as an index of 4 MiB holds.
	MOST_SUMS = 320000,
	MOST_SAMPLES = 1 << 30,
};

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

static void move_sums(struct sums *sums)
{
	struct row rows[TABLE_BATCH];

	for (size_t first = 0; first < sums->entries.len;
	     first += TABLE_BATCH) {
		struct sample_sum *batch = sums->entries.at + first;
		const size_t len = MIN(sums->entries.len - first, TABLE_BATCH);

		add_leaves(sums->prof, batch, len);
		for (size_t i = 0; i < len; i++)
			rows[i] = (struct row){ batch[i].time_ns,
						batch[i].callers,
						batch[i].context,
						{ .samples = batch[i].samples,
						  .weight = batch[i].weight } };
		profile_add_many(sums->prof, rows, len);
	}
	table_clear(&sums->entries);
	sums->samples = 0;
}

void sums_take_batch(struct sums *sums)
{
	uint32_t indexes[TABLE_BATCH];

	table_intern_many_before(&sums->entries, sums->batch, sums->batch_len,
				 samples, indexes);
	for (size_t i = 0; i < sums->batch_len; i++) {
		struct sample_sum *sum = &sums->entries.at[indexes[i]];

		sum->samples++;
		sum->weight = add_saturating(sum->weight, sums->weights[i]);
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
}
