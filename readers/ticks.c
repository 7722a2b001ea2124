#include "readers/ticks.h"

enum {
	MOST_GAPS = 4096,
	// With fewer, a median is a matter of luck.
	FEWEST_GAPS = 8,
	// A timer keeps its pace to within this; a thread that sleeps does not.
	TIMER_JITTER_NS = 10000,
};

struct tick_gap {
	uint64_t gap_ns, period_ns;
};

void tick_gaps_clear(struct tick_gaps *gaps)
{
	vec_clear(&gaps->kept);
}

// Keeps an even spread of the gaps in bounded memory.
static void keep(struct tick_gaps *gaps, struct tick_gap gap)
{
	if (gaps->usable++ & ((UINT64_C(1) << gaps->thinning) - 1))
		return;
	vec_push(&gaps->kept, gap);
	if (gaps->kept.len < MOST_GAPS)
		return;
	for (size_t i = 0; i < MOST_GAPS / 2; i++)
		gaps->kept.at[i] = gaps->kept.at[2 * i];
	gaps->kept.len = MOST_GAPS / 2;
	gaps->thinning++;
}

void tick_gaps_add(struct tick_gaps *gaps, struct last_tick *last,
		   uint64_t time_ns, bool is_cpu_time, uint64_t period_ns)
{
	const struct last_tick before = *last;

	last->time_ns = time_ns;
	if (!before.time_ns || time_ns <= before.time_ns || !period_ns)
		return;

	const uint64_t gap_ns = time_ns - before.time_ns;
	const uint64_t change_ns =
		MAX(gap_ns, before.gap_ns) - MIN(gap_ns, before.gap_ns);

	last->gap_ns = gap_ns;
	gaps->seen++;
	// A long gap is no fault of the clock's if the thread slept in it.
	if (is_cpu_time || gap_ns <= period_ns + period_ns / 4 ||
	    change_ns <= TIMER_JITTER_NS)
		keep(gaps, (struct tick_gap){ gap_ns, period_ns });
}

static int compare_pace(const void *left, const void *right, void *unused)
{
	const struct tick_gap *a = left;
	const struct tick_gap *b = right;

	(void)unused;
	return COMPARE((double)a->gap_ns / (double)a->period_ns,
		       (double)b->gap_ns / (double)b->period_ns);
}

void tick_gaps_report(struct tick_gaps *gaps, struct facts *facts_out)
{
	if (gaps->kept.len < FEWEST_GAPS || gaps->usable < gaps->seen / 2)
		return;
	vec_sort(&gaps->kept, compare_pace, NULL);

	const struct tick_gap median = gaps->kept.at[gaps->kept.len / 2];

	fact_set(facts_out, FACT_GAP_NS, median.gap_ns);
	fact_set(facts_out, FACT_CLAIMED_PERIOD_NS, median.period_ns);
}
