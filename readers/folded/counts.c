#include "readers/folded/counts.h"

#include <math.h>

#include "readers/text.h"

enum {
	// perf's clocks tick at most every 10,000 ns, and cycles come faster.
	LEAST_PERIOD = 10000,
	// A recording long enough for so many would have more stacks.
	MOST_MEAN_SAMPLES = 1000000,
};

struct counted_stack {
	uint32_t stack;
	str_id thread;
	// Not part of the key.
	struct folded_count count;
};

struct folded_count folded_count_of(double value)
{
	const uint64_t fraction =
		round_to_u64((value - floor(value)) * (double)MILLION);

	return (struct folded_count){ add_saturating(round_to_u64(floor(value)),
						     fraction / MILLION),
				      fraction % MILLION };
}

bool folded_parse_count(struct span word, struct folded_count *count_out)
{
	const size_t comma = span_find_last(word, ',');
	double value = 0;

	*count_out = (struct folded_count){ 0 };
	if (span_to_u64(word, &count_out->whole))
		return true;
	// 1,234 may be a thousand or one.
	if ((comma != SPAN_NOT_FOUND && word.len - comma == 4) ||
	    !text_to_number(word, &value))
		return false;
	*count_out = folded_count_of(value);
	return true;
}

void folded_counts_clear(struct folded_counts *counts)
{
	table_clear(&counts->stacks);
}

void folded_counts_add(struct folded_counts *counts, uint32_t stack,
		       struct folded_count count)
{
	const struct counted_stack key = { stack, .thread = counts->thread };
	struct folded_count *sum =
		&table_entry_before(&counts->stacks, &key, count)->count;

	sum->whole = add_saturating(sum->whole, count.whole);
	sum->millionths = add_saturating(sum->millionths, count.millionths);
	counts->has_fractions |= count.millionths > 0;
	counts->divisor = common_divisor(count.whole, counts->divisor);
	counts->sum = add_saturating(counts->sum, count.whole);
	counts->lines += count.whole > 0;
	counts->small_lines += count.whole > 0 && count.whole < LEAST_PERIOD;
}

// What one sample adds to a count; zero if that varies. Most stacks of a real
// profile are sampled only a few times, so counts that are mostly large are
// sums of periods. Some may be small, since perf starts with a period of 1.
static uint64_t period_of(const struct folded_counts *counts)
{
	if (counts->has_fractions)
		return 0;
	// One count alone is its own divisor, which proves nothing.
	if (counts->divisor >= LEAST_PERIOD && counts->lines > 1)
		return counts->divisor;
	return counts->small_lines >= counts->lines - counts->lines / 2 &&
	       counts->sum / MAX(counts->stacks.len, 1U) < MOST_MEAN_SAMPLES;
}

void folded_counts_to_rows(const struct folded_counts *counts,
			   struct profile *prof, uint32_t run)
{
	struct facts *facts = profile_facts(prof, run);
	const uint64_t period = period_of(counts);
	const char *unit = counts->has_fractions ? UNIT_MILLIONTHS
			   : period == 1	 ? UNIT_COUNT
						 : UNIT_UNKNOWN;
	struct context context = {
		.period = period,
		.event = profile_event(prof, span_of(EVENT_SAMPLES),
				       span_of(unit)),
		.run = profile_kept_run(prof, run),
		.unwind = UNWIND_UNJUDGED,
		.uncounted = !period,
	};
	struct row row = { .time_ns = TIME_UNKNOWN,
			   .context = profile_context(prof, &context) };

	vec_each (entry, &counts->stacks) {
		const struct folded_count *count = &entry->count;

		if (entry->thread != context.thread) {
			context.thread = entry->thread;
			row.context = profile_context(prof, &context);
		}
		row.stack = entry->stack;
		row.cost.samples = period ? count->whole / period : 0;
		row.cost.weight = add_saturating(
			multiply_saturating(count->whole, counts->has_fractions
								  ? MILLION
								  : 1),
			count->millionths);
		if (row.cost.weight)
			profile_add(prof, &row);
		fact_add(facts, FACT_SAMPLES, row.cost.samples);
	}
	// Sums of one period were made from perf script's text.
	if (period > 1)
		prof->runs.at[run].traits |= HIDES_LOSSES;
	if (period == 1)
		fact_set(facts, FACT_COUNTS_ASSUMED, 1);
}
