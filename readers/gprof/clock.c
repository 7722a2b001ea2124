#include "readers/gprof/clock.h"

#include <math.h>

// The total, and the share of one sample, are printed with two decimals.
#define STEP 0.01
#define HALF_STEP (STEP / 2)
// gprof's own arithmetic credits a few bins by half, so the shares of a whole
// table can fall short by about this many percent or, in a short run, samples.
#define WHOLE_TABLE_SHORTFALL 5.0
#define SHORT_TABLE_SHORTFALL 2.0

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

// The margin is for the error of floating point.
static struct bounds around(double printed, double step)
{
	const double half = step * 0.5001;

	return (struct bounds){ fmax(printed - half, 0), printed + half };
}

static struct bounds overlap(struct bounds a, struct bounds b)
{
	return (struct bounds){ fmax(a.low, b.low), fmin(a.high, b.high) };
}

static bool is_empty(struct bounds bounds)
{
	return bounds.low > bounds.high;
}

// The total of which that time is that percentage.
static struct bounds total_of(struct bounds time, struct bounds percent)
{
	return (struct bounds){ 100 * time.low / percent.high,
				percent.low > 0 ? 100 * time.high / percent.low
						: INFINITY };
}

struct column_sums {
	double percent, rounding, self, cumulative;
	struct bounds total;
	// No row is missing above the last, and none with time below it.
	bool is_gapless, reaches_zero;
};

static struct column_sums sum_up(const struct report_table *listing)
{
	struct column_sums sums = { .total = { 0, INFINITY },
				    .is_gapless = !listing->is_graph };

	vec_each (row, &listing->functions) {
		sums.percent += row->percent;
		sums.self += row->self;
		if (row->self > 0 || row->percent > 0)
			sums.rounding += listing->is_graph
						 ? row->time_step / 2
						 : row->percent_step / 2;
		sums.is_gapless &= fabs(row->cumulative - sums.cumulative -
					row->self) < 2 * STEP;
		sums.cumulative = row->cumulative;
		sums.reaches_zero = row->percent == 0;
		if (!listing->is_graph)
			sums.total = overlap(
				sums.total,
				total_of(around(row->self, row->time_step),
					 around(row->percent,
						row->percent_step)));
		if (sums.is_gapless && sums.percent > 0)
			sums.total =
				overlap(sums.total,
					total_of(around(row->cumulative,
							row->time_step),
						 around(sums.percent,
							2 * sums.rounding)));
	}
	return sums;
}

static void note_shares(const struct report_table *times,
			struct column_sums sums, double stated_total,
			double period, struct facts *facts)
{
	const double shortfall = MAX(
		WHOLE_TABLE_SHORTFALL,
		100 * SHORT_TABLE_SHORTFALL * period /
			MAX(sums.cumulative + SHORT_TABLE_SHORTFALL * period,
			    STEP));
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
	} else if (is_whole && 100 - sums.percent < shortfall) {
		sums.rounding = MAX(sums.rounding, 100 - sums.percent);
	}
	fact_set(facts, FACT_REPORTED_SHARE, round_to_u64(100 * sums.percent));
	fact_set(facts, FACT_REPORTED_ROUNDING,
		 round_to_u64(ceil(100 * sums.rounding)));
}

// gprof prints six digits of the period, so 0.000976562 s is 1024 Hz.
static double rate_of(double period, double ns_per_unit)
{
	const double rate_hz = 1e9 / (period * ns_per_unit);
	const double digits = pow(10, 5 - floor(log10(period)));
	const double printed = period * digits;
	const double if_whole = 1e9 / (round(rate_hz) * ns_per_unit) * digits;

	return fabs(printed - round(printed)) < 1e-6 &&
			       fabs(printed - if_whole) < 0.51
		       ? round(rate_hz)
		       : rate_hz;
}

static struct report_clock time_clock(struct profile *prof, double ns_per_unit,
				      double period, bool is_stated,
				      struct facts *facts)
{
	const double rate_hz = period > 0 ? rate_of(period, ns_per_unit) : 0;

	if (is_stated || period > 0)
		fact_set(facts, FACT_RATE_MILLIHZ,
			 round_to_u64(rate_hz * 1000));

	const uint64_t period_ns =
		rate_hz > 0 ? round_to_u64(1e9 / rate_hz) : 0;

	return (struct report_clock){
		.context = { .period = period_ns,
			     .event = profile_event(prof, span_of(EVENT_CPU),
						    span_of(UNIT_NS)),
			     .uncounted = !period_ns },
		.weight_per_unit = ns_per_unit,
		.period = period_ns ? period : 0,
	};
}

static struct report_clock counter_clock(struct profile *prof, struct span unit,
					 double scale, double period)
{
	if (period <= 0 && span_is(unit, EVENT_SAMPLES))
		period = 1;
	return (struct report_clock){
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

struct report_clock gprof_clock(struct profile *prof,
				const struct report_text *doc,
				const struct report_table *times,
				const struct report_table *other,
				struct facts *facts)
{
	const struct preamble *own = &times->preamble;
	const struct preamble *second = other ? &other->preamble : own;
	const struct preamble *stated = own->has_period ? own : second;
	const struct preamble *graded = own->total > 0 ? own : second;
	const struct span unit =
		strings_get(&doc->strings, own->unit ?: second->unit);
	const double period =
		stated->has_period ? stated->period : period_from_share(graded);
	const double scale = MAX(own->scale, 1);
	const struct column_sums sums = sum_up(times);
	struct report_clock clock =
		unit_ns(unit) > 0 ? time_clock(prof, unit_ns(unit), period,
					       stated->has_period, facts)
				  : counter_clock(prof, unit, scale, period);

	clock.total = sums.total;
	if (sums.is_gapless && sums.percent > 0)
		clock.per_percent = sums.cumulative / sums.percent;
	clock.is_gapless = sums.is_gapless;
	note_shares(times, sums, graded->total, clock.period, facts);
	return clock;
}

// A row's time as far as its seconds and its percentage tell.
static struct bounds time_of(const struct report_clock *clock,
			     const struct report_function *row)
{
	const struct bounds printed = around(row->self, row->time_step);
	const struct bounds percent = around(row->percent, row->percent_step);

	if (is_empty(clock->total) || isinf(clock->total.high))
		return printed;
	return overlap(
		printed,
		(struct bounds){ percent.low * clock->total.low / 100,
				 percent.high * clock->total.high / 100 });
}

// Narrows a row's time to what keeps the sum in step with the cumulative
// column, so that the roundings of many rows do not add up.
static struct bounds keep_in_step(const struct report_clock *clock,
				  const struct report_function *row,
				  struct bounds time)
{
	const double above = (double)clock->half_samples / 2 * clock->period;
	const struct bounds due =
		around(row->cumulative - above, row->time_step);

	if (!clock->is_gapless)
		return time;
	return (struct bounds){ fmin(fmax(due.low, time.low), time.high),
				fmax(fmin(due.high, time.high), time.low) };
}

// The multiple of `step` within the bounds that is nearest to `wanted`; failing
// that, one next to them.
static double nearest_multiple(struct bounds bounds, double wanted, double step)
{
	const double first = ceil(bounds.low / step);
	const double last = floor(bounds.high / step);

	if (first > last)
		return round((bounds.low + bounds.high) / 2 / step) * step;
	return fmin(fmax(round(wanted / step), first), last) * step;
}

// gprof splits a bin between two functions, so a row may hold half a sample. It
// is given one only where no whole number fits what was printed.
static uint64_t half_samples_of(const struct report_clock *clock,
				const struct report_function *row)
{
	const struct bounds own = time_of(clock, row);
	const struct bounds time = keep_in_step(clock, row, own);
	const bool percent_is_finer =
		clock->per_percent > 0 &&
		clock->per_percent * row->percent_step < row->time_step;
	const double likeliest = percent_is_finer
					 ? row->percent * clock->per_percent
					 : row->self;
	double self = nearest_multiple(time, likeliest, clock->period);

	if (self < time.low || self > time.high)
		self = nearest_multiple(time, likeliest, clock->period / 2);
	return round_to_u64(2 * self / clock->period);
}

struct cost gprof_cost(struct report_clock *clock,
		       const struct report_function *function)
{
	if (clock->period <= 0 ||
	    (function->self <= 0 && function->percent <= 0))
		return (struct cost){ .weight = round_to_u64(
					      function->self *
					      clock->weight_per_unit) };

	const uint64_t halves = half_samples_of(clock, function);
	const uint64_t period = clock->context.period;
	// Two halves are one sample, which the first of them gets.
	const uint64_t samples =
		halves / 2 + (halves % 2 && clock->half_samples % 2 == 0);

	clock->half_samples = add_saturating(clock->half_samples, halves);
	return (struct cost){ .samples = samples,
			      .weight = add_saturating(
				      multiply_saturating(halves / 2, period),
				      halves % 2 * (period / 2)) };
}
