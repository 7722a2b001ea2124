// Whether there are samples enough, and fine enough, for what a table says.
#include "analysis/audit/rules.h"
#include "analysis/statistics.h"

enum {
	// With this many, no 95% interval is wider than 5 points either way.
	SAMPLES_FOR_5_POINTS = 385,
	RANKED_FUNCTIONS = 3,
	USUAL_ALIGNMENT = 16,
};

// Minutes of sampling on many CPUs give fewer.
#define MOST_LIKELY_SAMPLES 1e7
// No signal-driven sampler ticks faster.
#define ABSURD_RATE_HZ 1e6
// The kernel's clocks do not fire more often than this.
#define TIMER_FLOOR_NS 10000

static void advise_on_few_samples(const struct survey *survey,
				  struct finding *found, double samples)
{
	const double period_ns = survey_period_ns(survey);
	uint32_t heaviest = 0;

	// More samples would not outweigh a few such.
	if (survey->total.samples >= ENOUGH_SAMPLES &&
	    samples < MEANINGFUL_SAMPLES) {
		for (uint32_t i = 1; i < survey->prof->functions.len; i++)
			if (survey->by_function[i].squares >
			    survey->by_function[heaviest].squares)
				heaviest = i;
		ADD(found, FEW_OUTWEIGH,
		    .function = survey_function(survey, heaviest));
		return;
	}
	verdict_add(found,
		    period_ns > 0 && !survey->is_wall ? SAY_MORE_WORK
						      : SAY_LONGER_RUN,
		    FIGURES(.number = ceil(SAMPLES_FOR_5_POINTS / samples),
			    .ns = period_ns * SAMPLES_FOR_5_POINTS));
	if (survey_has(survey, BY_PERF | MEASURES_THREADS) &&
	    survey->measure != MEASURE_SWITCHES &&
	    !survey->audit->timer_tick_ns)
		ADD(found, HIGHER_RATE);
}

// How many samples of equal weight would give shares as precise. The lengths of
// waits are measured, so their spread is no error.
static double effective_samples(const struct survey *survey)
{
	struct cost cost = survey->total;

	if (survey->is_wall) {
		cost.squares = 0;
		vec_each (row, &survey->prof->rows)
			if (survey_takes(survey, row) &&
			    row_context(survey->prof, row)->state !=
				    STATE_BLOCKED)
				cost.squares += row->cost.squares;
	}
	return MAX(round(cost_effective_samples(&cost)), 1);
}

void check_few_samples(const struct survey *survey)
{
	static const enum audit_code causes[] = { AUDIT_UNSAMPLED_CPU,
						  AUDIT_COUNTER_WRAP,
						  AUDIT_BLOCKED_TIME };

	if (survey->method == EVENT_EXACT) {
		REPORT(survey, COUNTED_EXACTLY, .count = survey->total.weight);
		return;
	}
	if (survey->uncounted || !survey->total.samples) {
		REPORT(survey, SAMPLES_NOT_COUNTED);
		return;
	}

	const double effective = effective_samples(survey);
	// Elapsed time is uneven on a busy machine, which cpu-starved reports.
	const double samples =
		survey->is_wall ? (double)survey->total.samples : effective;
	const struct interval half = share_interval(0.5, effective);
	// Samples that weigh very differently tell less than their number.
	const bool is_uneven = effective < 0.8 * (double)survey->total.samples;
	struct finding *found = report(
		survey,
		samples >= ENOUGH_SAMPLES ? SAY_ENOUGH_SAMPLES
					  : SAY_FEW_SAMPLES,
		FIGURES(.number = samples, .count = survey->total.samples,
			.other_count = is_uneven ? round_to_u64(effective) : 0,
			.other_number = ceil(1000 * (half.high - 0.5)) / 10,
			.least = half.low, .most = half.high));

	if (samples >= ENOUGH_SAMPLES)
		return;
	for (size_t i = 0; i < ARRAY_LEN(causes); i++)
		if (survey_alarmed(survey, causes[i]))
			found->cause = causes[i];
	advise_on_few_samples(survey, found, samples);
}

void check_unknown_weights(const struct survey *survey)
{
	if (survey_fact(survey, FACT_WEIGHTS_UNKNOWN, NULL))
		REPORT(survey, NO_PERIODS);
	else if (survey->method == EVENT_ESTIMATED)
		REPORT(survey, ESTIMATES);
	else if (survey->uncounted &&
		 !strcmp(event_name(survey->prof, survey->request->event),
			 EVENT_SAMPLES))
		REPORT(survey, ONLY_AMOUNTS);
	else if (survey->uncounted && survey->method != EVENT_EXACT)
		REPORT(survey, UNCOUNTED);
}

// A function's file or module, if the other has the same name; else empty.
static const char *qualifier_beside(const struct profile *prof,
				    uint32_t function, uint32_t other)
{
	const struct function *f = &prof->functions.at[function];

	return profile_text(prof, f->name == prof->functions.at[other].name
					  ? f->scope ?: f->module
					  : 0);
}

void check_close_ranking(const struct survey *survey)
{
	const double samples = cost_effective_samples(&survey->total);
	AUTO_VEC u32_vec top = { 0 };

	// Elapsed time is mostly measured, not sampled.
	if (survey->is_wall || survey->method == EVENT_EXACT)
		return;
	survey_top(survey, RANKED_FUNCTIONS, &top);
	for (size_t i = 1; i < top.len; i++) {
		const double a = survey_share(
			survey, survey->by_function[top.at[i - 1]].weight);
		const double b = survey_share(
			survey, survey->by_function[top.at[i]].weight);
		const double error =
			sqrt((a + b - (a - b) * (a - b)) / samples);

		if (b < 0.05 || a - b > Z_95 * error)
			continue;
		REPORT(survey, CLOSE_RANKING, .extent.share = a - b, .most = a,
		       .least = b,
		       .function = survey_function(survey, top.at[i - 1]),
		       .other_function = survey_function(survey, top.at[i]),
		       .name = qualifier_beside(survey->prof, top.at[i - 1],
						top.at[i]),
		       .other_name = qualifier_beside(survey->prof, top.at[i],
						      top.at[i - 1]));
		return;
	}
}

void check_below_tick(const struct survey *survey)
{
	const double period_ns = survey_period_ns(survey);
	AUTO_VEC u32_vec top = { 0 };

	survey_top(survey, RANKED_FUNCTIONS, &top);
	vec_each (function, &top) {
		const struct cost *cost = &survey->by_function[*function];
		const double call_ns =
			(double)cost->weight / (double)MAX(cost->calls, 1U);

		if (!cost->calls || call_ns > period_ns / 100 ||
		    survey_share(survey, cost->weight) < 0.1)
			continue;
		REPORT(survey, BELOW_TICK,
		       .function = survey_function(survey, *function),
		       .ns = call_ns, .other_ns = period_ns,
		       .count = cost->calls);
		return;
	}
}

void check_shared_bins(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	uint64_t weight = 0;
	size_t heaviest = 0;

	for (size_t i = 1; i < prof->locations.len; i++) {
		if (prof->locations.at[i].kind != LOCATION_SHARED)
			continue;
		weight += survey->by_location[i].weight;
		if (survey->by_location[i].weight >
		    survey->by_location[heaviest].weight)
			heaviest = i;
	}
	if (weight)
		REPORT(survey, SHARED_BINS,
		       .extent.share = survey_share(survey, weight),
		       .count = prof->locations.at[heaviest].width,
		       .other_count = prof->locations.at[heaviest].width >
				      USUAL_ALIGNMENT,
		       .function = survey_function(
			       survey,
			       prof->frames
				       .at[prof->locations.at[heaviest].frame]
				       .function));
}

// The rates that the files of a program built with -pg state.
struct rates {
	const struct run *absurd, *missing;
	size_t stated;
	double least_hz, most_hz;
};

static struct rates gather_rates(const struct survey *survey)
{
	struct rates rates = { .least_hz = INFINITY };

	vec_each (run, &survey->prof->runs) {
		const double rate_hz =
			(double)fact_get(&run->facts, FACT_RATE_MILLIHZ) / 1000;

		if (!(run->traits & BY_MCOUNT))
			continue;
		if (!fact_known(&run->facts, FACT_RATE_MILLIHZ)) {
			rates.missing = run;
		} else if (rate_hz <= 0 || rate_hz > ABSURD_RATE_HZ) {
			rates.absurd = run;
		} else {
			rates.stated++;
			rates.least_hz = MIN(rates.least_hz, rate_hz);
			rates.most_hz = MAX(rates.most_hz, rate_hz);
		}
	}
	return rates;
}

// Embedded writers count cycles, at a "rate" that means nothing.
static bool counts_ticks(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	const uint32_t event = survey->request->event;

	return !event || !strcmp(event_name(prof, event), EVENT_CPU);
}

void check_bad_rate(const struct survey *survey)
{
	if (!counts_ticks(survey))
		return;

	const struct rates rates = gather_rates(survey);
	struct finding *found = NULL;

	if (rates.absurd)
		found = REPORT(survey, ABSURD_RATE,
			       .name = run_name(survey, rates.absurd),
			       .number = (double)fact_get(&rates.absurd->facts,
							  FACT_RATE_MILLIHZ) /
					 1000);
	else if (rates.missing)
		found = REPORT(survey, NO_RATE,
			       .name = run_name(survey, rates.missing));
	else if (rates.most_hz > 1.001 * rates.least_hz)
		REPORT(survey, RATES_DIFFER, .number = rates.most_hz,
		       .other_number = rates.least_hz);
	else if (rates.stated)
		REPORT(survey, RATE_STATED, .number = rates.most_hz);
	if (found)
		verdict_add(found,
			    survey->uncounted ? SAY_KEEP_RATE_LINE
					      : SAY_GIVE_TRUE_RATE,
			    FIGURES());
}

void check_period_mismatch(const struct survey *survey)
{
	const uint64_t odd = survey_fact(survey, FACT_ODD_PERIODS, NULL);
	double factor = 0;

	if (odd)
		REPORT(survey, ODD_PERIODS, .count = odd);
	if (!survey->is_clock)
		return;
	vec_each (index, &survey->runs) {
		const struct run *run = &survey->prof->runs.at[*index];
		const double gap_ns =
			(double)fact_get(&run->facts, FACT_GAP_NS);
		const double claimed_ns =
			(double)fact_get(&run->facts, FACT_CLAIMED_PERIOD_NS);

		if (gap_ns <= 0 || claimed_ns <= 0)
			continue;
		factor = gap_ns / claimed_ns;
		if (factor <= 1.5 && factor >= 1 / 1.5)
			continue;
		report(survey,
		       factor > 1 ? SAY_PERIOD_TOO_SHORT : SAY_PERIOD_TOO_LONG,
		       FIGURES(.number = factor, .other_number = 1 / factor,
			       .name = run_name(survey, run), .ns = claimed_ns,
			       .other_ns = gap_ns,
			       .third_ns = claimed_ns < TIMER_FLOOR_NS
						   ? TIMER_FLOOR_NS
						   : 0,
			       .hz = SAFE_RATE_HZ));
		return;
	}
	if (factor > 0)
		REPORT(survey, PERIOD_KEPT, .number = factor);
}

void check_assumed_counts(const struct survey *survey)
{
	if (!survey_fact(survey, FACT_COUNTS_ASSUMED, NULL))
		return;

	struct finding *found =
		REPORT(survey, COUNTS_ASSUMED, .count = survey->total.samples);

	if ((double)survey->total.samples > MOST_LIKELY_SAMPLES)
		ADD(found, TOO_MANY_FOR_SAMPLES);
}
