#include "readers/gprof/clock.h"

#include <math.h>

// Times, and the share of one sample, are printed with two decimals.
#define STEP 0.01
#define HALF_STEP (STEP / 2)
// gprof's own arithmetic credits a few bins by half, so the shares of a whole
// table can fall short by about this many percent.
#define WHOLE_TABLE_SHORTFALL 5.0

// Nanoseconds in the unit, or 0 if it is no time. Columns cut the name short.
static double unit_ns(struct span unit)
{
	static const struct {
		const char *start;
		double ns;
	} units[] = {
		{ "sec", 1e9 },	     { "millisec", 1e6 }, { "msec", 1e6 },
		{ "microsec", 1e3 }, { "usec", 1e3 },	  { "nanosec", 1 }
	};

	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (span_starts(unit, units[i].start))
			return units[i].ns;
	return unit.len ? 0 : 1e9;
}

// BSD's layout and a lone call graph give only one sample's share of the total.
// That is coarse, so it counts only where just one of the usual rates fits.
static double period_from_share(const struct preamble *preamble)
{
	static const double rates_hz[] = { 50,	60,   100,  128,  250,
					   500, 1000, 1024, 8128, 10000 };
	const double share = preamble->sample_percent;
	const double least =
		(share - HALF_STEP) * (preamble->total - HALF_STEP) / 100;
	const double most =
		(share + HALF_STEP) * (preamble->total + HALF_STEP) / 100;
	double found = 0;

	for (size_t i = 0; share > 0 && i < ARRAY_LEN(rates_hz); i++) {
		const double period = 1 / rates_hz[i];

		if (period < least || period > most)
			continue;
		if (found > 0)
			return 0;
		found = period;
	}
	return found;
}

struct sums {
	double percent, rounding, self, cumulative;
	// No row is missing above the last, and none with time below it.
	bool is_gapless, reaches_zero;
};

static struct sums sum_up(const struct listing *listing)
{
	struct sums sums = { .is_gapless = !listing->is_graph };

	vec_each (row, &listing->functions) {
		sums.percent += row->percent;
		sums.self += row->self;
		if (row->self > 0 || row->percent > 0)
			sums.rounding += listing->is_graph
						 ? HALF_STEP
						 : row->percent_step / 2;
		sums.is_gapless &= fabs(row->cumulative - sums.cumulative -
					row->self) < 2 * STEP;
		sums.cumulative = row->cumulative;
		sums.reaches_zero = row->percent == 0;
	}
	return sums;
}

static void note_shares(const struct listing *times, struct sums sums,
			double stated_total, struct facts *facts)
{
	const bool is_whole = sums.is_gapless &&
			      (sums.reaches_zero ||
			       fabs(sums.cumulative - stated_total) < STEP);

	if (times->is_graph) {
		// Its percentages include callees, so they do not add up.
		if (stated_total <= 0)
			return;
		sums.percent = 100 * sums.self / stated_total;
		sums.rounding =
			100 * (sums.rounding + HALF_STEP) / stated_total;
	} else if (sums.percent <= 0) {
		return;
	} else if (is_whole && 100 - sums.percent < WHOLE_TABLE_SHORTFALL) {
		sums.rounding = MAX(sums.rounding, 100 - sums.percent);
	}
	fact_set(facts, FACT_REPORTED_SHARE, round_to_u64(100 * sums.percent));
	fact_set(facts, FACT_REPORTED_ROUNDING,
		 round_to_u64(ceil(100 * sums.rounding)));
}

static struct clock time_clock(struct profile *prof, double ns_per_unit,
			       double period, bool is_stated,
			       struct facts *facts)
{
	double rate_hz = period > 0 ? 1e9 / (period * ns_per_unit) : 0;

	// The period has six digits: 0.000976562 is 1024 Hz.
	if (fabs(rate_hz - round(rate_hz)) < rate_hz * 1e-5)
		rate_hz = round(rate_hz);
	if (is_stated || period > 0)
		fact_set(facts, FACT_RATE_MILLIHZ,
			 round_to_u64(rate_hz * 1000));

	const uint64_t period_ns =
		rate_hz > 0 ? round_to_u64(1e9 / rate_hz) : 0;

	return (struct clock){
		.context = { .period = period_ns,
			     .event = profile_event(prof, span_of(EVENT_CPU),
						    span_of(UNIT_NS)),
			     .uncounted = !period_ns },
		.weight_per_unit = ns_per_unit,
		.period = period_ns ? period : 0,
	};
}

static struct clock counter_clock(struct profile *prof, struct span unit,
				  double scale, double period)
{
	if (period <= 0 && span_is(unit, EVENT_SAMPLES))
		period = 1;
	return (struct clock){
		.context = { .period = period > 0
					       ? MAX(round_to_u64(period), 1U)
					       : 0,
			     .event = profile_event(prof, unit,
						    span_of(UNIT_COUNT)),
			     .uncounted = period <= 0 },
		.weight_per_unit = scale,
		.period = period / scale,
	};
}

struct clock gprof_clock(struct profile *prof, const struct document *doc,
			 const struct listing *times,
			 const struct listing *other, struct facts *facts)
{
	const struct preamble *own = &times->preamble;
	const struct preamble *second = other ? &other->preamble : own;
	const struct preamble *stated = own->has_period ? own : second;
	const struct preamble *graded = own->total > 0 ? own : second;
	const struct span unit = strings_get(
		&doc->strings, own->unit ? own->unit : second->unit);
	const double period =
		stated->has_period ? stated->period : period_from_share(graded);
	const double scale = MAX(own->scale, 1);
	const struct sums sums = sum_up(times);
	struct clock clock = unit_ns(unit) > 0
				     ? time_clock(prof, unit_ns(unit), period,
						  stated->has_period, facts)
				     : counter_clock(prof, unit, scale, period);

	if (sums.is_gapless && sums.percent > 0 && clock.period > 0 &&
	    clock.period < STEP * 0.99)
		clock.per_percent = sums.cumulative / sums.percent;
	note_shares(times, sums, graded->total, facts);
	return clock;
}

struct cost gprof_cost(const struct clock *clock, const struct listed *function)
{
	double self = function->self;

	if (clock->period <= 0)
		return (struct cost){ .weight = round_to_u64(
					      self * clock->weight_per_unit) };
	if (clock->per_percent > 0 &&
	    clock->per_percent * function->percent_step < STEP)
		self = fmin(fmax(function->percent * clock->per_percent,
				 self - HALF_STEP),
			    self + HALF_STEP);

	const uint64_t samples = round_to_u64(self / clock->period);

	return (struct cost){
		samples, multiply_saturating(samples, clock->context.period), 0
	};
}
