// A tally's intervals: sampling error around what is sure and what is possible.
#include "analysis/tally.h"

static bool interval_of(const struct tally *tally,
			const struct tally_entry *entry, uint64_t sure_weight,
			uint64_t possible_weight, struct interval *interval_out)
{
	const uint32_t event = tally_event(tally, entry);
	const double samples = tally->effective_samples[event];
	const double kept = 1 - tally->query.left_out;

	if (tally->events[event].uncounted || samples <= 0)
		return false;

	const double sure = tally_share(tally, entry, sure_weight);
	const double possible =
		MIN(tally_share(tally, entry, possible_weight), 1);
	struct interval interval = share_interval(MIN(sure, 1), samples);

	if (possible_weight != sure_weight)
		interval.high = share_interval(possible, samples).high;
	*interval_out = (struct interval){ kept * interval.low,
					   kept * interval.high +
						   tally->query.left_out };
	return true;
}

bool tally_interval(const struct tally *tally, const struct tally_entry *entry,
		    struct interval *interval_out)
{
	return interval_of(tally, entry, entry->sure_weight,
			   entry->possible_weight, interval_out);
}

bool tally_total_interval(const struct tally *tally,
			  const struct tally_entry *entry,
			  struct interval *interval_out)
{
	return tally->query.total_bounds && tally->totals != TOTALS_UNKNOWN &&
	       interval_of(tally, entry, entry->sure_total,
			   entry->possible_total, interval_out);
}
