// Whether there are samples enough, and fine enough, for what a table says.
#include "analysis/audit/advice.h"
#include "analysis/statistics.h"

enum {
	// With this many, no 95% interval is wider than 5 points either way.
	SAMPLES_FOR_5_POINTS = 385,
	RANKED_FUNCTIONS = 3,
};

// Minutes of sampling on many CPUs give fewer.
#define MOST_LIKELY_SAMPLES 1e7
// No signal-driven sampler ticks faster.
#define ABSURD_RATE_HZ 1e6
// The kernel's clocks do not fire more often than this.
#define TIMER_FLOOR_NS 10000

// Samples that weigh very differently tell less than their number suggests.
static const char *words_for_samples(const struct survey *survey,
				     double effective, struct buffer *scratch)
{
	buffer_puts(scratch, COUNT(survey->total.samples, "sample"));
	if (effective < 0.8 * (double)survey->total.samples)
		buffer_printf(scratch, ", so uneven that they count as %.0f",
			      effective);
	return buffer_text(scratch);
}

static void advise_on_few_samples(const struct survey *survey,
				  struct finding *found, double samples)
{
	const double longer = ceil(SAMPLES_FOR_5_POINTS / samples);
	const double period_ns = survey_period_ns(survey);

	if (period_ns > 0 && !survey->is_wall)
		finding_fix(found,
			    "For shares good to 5 points, give the program %s "
			    "times as much work, about %s of CPU.",
			    NUMBER(longer),
			    DURATION(period_ns * SAMPLES_FOR_5_POINTS));
	else
		finding_fix(
			found,
			"For shares good to 5 points, run %s times as long.",
			NUMBER(longer));
	if (survey_is_from_perf(survey) || survey_has(survey, MEASURES_THREADS))
		finding_fix(found, "Or record at a higher rate, with -F.");
}

void check_few_samples(const struct survey *survey)
{
	static const enum audit_code causes[] = { AUDIT_UNSAMPLED_CPU,
						  AUDIT_COUNTER_WRAP,
						  AUDIT_BLOCKED_TIME };

	if (survey->uncounted || !survey->total.samples) {
		finding_leaves_unchecked(
			report_skip(survey,
				    "the file does not say how many samples "
				    "its figures stand for",
				    "Use the recording that the file was made "
				    "from."),
			HARMS_SHARES);
		return;
	}

	// The lengths of waits are measured, so their spread is no error.
	const double samples =
		survey->is_wall
			? (double)survey->total.samples
			: MAX(round(cost_effective_samples(&survey->total)), 1);
	const struct interval half = share_interval(0.5, samples);
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	const char *words = words_for_samples(survey, samples, &scratch);

	if (samples >= ENOUGH_SAMPLES) {
		report_pass(survey, samples,
			    "Shares are good to %s points, with %s.",
			    NUMBER(ceil(1000 * (half.high - 0.5)) / 10), words);
		return;
	}

	struct finding *found =
		report_doubt(survey, DOUBT_NOISE, WHOLE_PROFILE,
			     "With only %s, a share shown as 50%% could be "
			     "anything from %s to %s.",
			     words, PERCENT(half.low), PERCENT(half.high));

	found->value = samples;
	for (size_t i = 0; i < ARRAY_LEN(causes); i++)
		if (survey_alarmed(survey, causes[i]))
			found->cause = causes[i];
	finding_explain(
		found,
		"Functions with few or no samples may be ranked in any order.");
	advise_on_few_samples(survey, found, samples);
}

void check_unknown_weights(const struct survey *survey)
{
	struct finding *found = NULL;

	if (survey_fact(survey, FACT_WEIGHTS_UNKNOWN, NULL)) {
		found = report_doubt(survey, DOUBT_UNKNOWN_WEIGHT,
				     WHOLE_PROFILE,
				     "The samples come without their periods, "
				     "so each is counted as 1.");
		finding_explain(found,
				"perf varies the period to keep its rate, so "
				"one sample may stand for thousands of times "
				"as many events as another. The shares are "
				"right only if it was fixed, with -c.");
		finding_fix(found,
			    "Read the perf.data itself, or print the periods");
		finding_command(found, "perf script -F +period");
	} else if (survey->uncounted &&
		   survey_has(survey, NAMES_PROCESS_AS_FRAME)) {
		found = report_note(
			survey, NO_VALUE,
			"The counts are amounts, such as sums of periods, so "
			"the number of samples is unknown.");
		found->is_remarked = true;
		finding_leaves_unchecked(found, HARMS_SHARES);
		finding_explain(found, "The shares are those of the recording, "
				       "but could rest on ten samples or on a "
				       "million, and have no intervals.");
		finding_fix(found,
			    "Read the recording that the file was made from.");
	} else if (survey->uncounted) {
		found = report_note(survey, NO_VALUE,
				    "The file does not say how many samples "
				    "its figures stand for.");
		finding_leaves_unchecked(found, HARMS_SHARES);
		finding_explain(found,
				"They may be exact or rest on a handful, so "
				"they have no intervals.");
	}
}

// A function's name, with its file or module if the other has the same one.
static char *name_beside(const struct profile *prof, uint32_t function,
			 uint32_t other)
{
	const struct function *f = &prof->functions.at[function];
	const str_id place = f->scope ? f->scope : f->module;
	const bool is_same_name =
		place && f->name == prof->functions.at[other].name;

	return xasprintf("%s%s%s", FUNCTION(prof, function),
			 is_same_name ? " in " : "",
			 profile_text(prof, is_same_name ? place : 0));
}

void check_close_ranking(const struct survey *survey)
{
	const double samples = cost_effective_samples(&survey->total);
	AUTO_VEC u32_vec top = { 0 };

	// Elapsed time is mostly measured, not sampled.
	if (survey->is_wall)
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

		AUTO_FREE char *first =
			name_beside(survey->prof, top.at[i - 1], top.at[i]);
		AUTO_FREE char *second =
			name_beside(survey->prof, top.at[i], top.at[i - 1]);

		finding_fix(
			report_note(
				survey, 100 * (a - b),
				NAME
				" (%s) and " NAME
				" (%s) are too close to say which costs more.",
				first, PERCENT(a), second, PERCENT(b)),
			"Treat them as equal, or take more samples.");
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
		finding_explain(
			report_note(survey, call_ns,
				    "A call of " NAME
				    " takes about %s, far less than the %s "
				    "tick, and that does not inflate its time.",
				    FUNCTION(survey->prof, *function),
				    DURATION(call_ns), DURATION(period_ns)),
			"Calls are not rounded up to a tick: each tick goes to "
			"whatever runs at that instant, so over %s it evens "
			"out.",
			COUNT(cost->calls, "call"));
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
	if (!weight)
		return;

	const double share = survey_share(survey, weight);
	const uint32_t frame = prof->locations.at[heaviest].frame;
	struct finding *found = report_doubt(
		survey, DOUBT_SPLIT, SHARE(share),
		"%s of the samples fell where two functions meet, as at the "
		"edge of " NAME ", and could be either's.",
		PERCENT(share),
		FUNCTION(prof, prof->frames.at[frame].function));

	finding_explain(found, "gmon.out keeps one counter for every few bytes "
			       "of code. The total stands; the split is an "
			       "estimate, and `low` and `high` allow for it.");
	finding_fix(found, "Rebuild with -falign-functions=16, so that "
			   "functions do not share counters.");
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

		if (!run_is_gprof(run))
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

	if (rates.absurd) {
		const double rate_hz = (double)fact_get(&rates.absurd->facts,
							FACT_RATE_MILLIHZ) /
				       1000;

		found = report_doubt(survey, DOUBT_SCALE, WHOLE_PROFILE,
				     "%s claims %s ticks a second, which "
				     "cannot be, so its seconds mean nothing.",
				     run_name(survey, rates.absurd),
				     NUMBER(rate_hz));
		found->value = rate_hz;
		finding_is_certain(found);
	} else if (rates.missing) {
		found = report_note(survey, NO_VALUE,
				    "%s does not state its tick rate, which "
				    "links samples to seconds.",
				    run_name(survey, rates.missing));
	} else if (rates.most_hz > 1.001 * rates.least_hz) {
		finding_explain(report_note(survey, rates.most_hz,
					    "The files state different tick "
					    "rates, from %s to %s Hz.",
					    NUMBER(rates.least_hz),
					    NUMBER(rates.most_hz)),
				"Each is summed at its own, so seconds and "
				"shares stand if the headers are true.");
	} else if (rates.stated) {
		report_pass(survey, rates.most_hz,
			    "The stated rate is %s Hz. Not checked: work in "
			    "step with the ticks gets wrong shares.",
			    NUMBER(rates.most_hz));
	}
	if (!found)
		return;
	finding_explain(found, "Shares do not depend on it.");
	if (survey->uncounted) {
		finding_fix(found, "Keep the report's line \"Each sample "
				   "counts as\", or read its gmon.out.");
		return;
	}
	finding_fix(found, "Give the true rate, which on Linux is 100");
	finding_command(found, "profkit flat --rate 100 %s", survey->inputs);
}

static void report_period(const struct survey *survey, const struct run *run)
{
	const uint64_t gap_ns = fact_get(&run->facts, FACT_GAP_NS);
	const uint64_t claimed_ns =
		fact_get(&run->facts, FACT_CLAIMED_PERIOD_NS);
	const double factor = (double)gap_ns / (double)claimed_ns;
	struct finding *found = report_doubt(
		survey, DOUBT_SCALE, WHOLE_PROFILE,
		"Each sample of %s claims %s, but they came %s apart, so its "
		"seconds are %s times too %s.",
		run_name(survey, run), DURATION(claimed_ns), DURATION(gap_ns),
		NUMBER(MAX(factor, 1 / factor)), factor > 1 ? "low" : "high");

	found->value = factor;
	finding_is_certain(found);
	if (claimed_ns < TIMER_FLOOR_NS)
		finding_explain(found, "The kernel's timer cannot fire more "
				       "often than every 10 us.");
	finding_explain(found,
			"Every function is scaled alike, so the shares stand.");
	advise_rate(survey, found, "Record at a rate that the timer can keep",
		    997);
}

void check_period_mismatch(const struct survey *survey)
{
	double factor = 0;

	vec_each (index, &survey->runs) {
		const struct run *run = &survey->prof->runs.at[*index];
		const uint64_t gap_ns = fact_get(&run->facts, FACT_GAP_NS);
		const uint64_t claimed_ns =
			fact_get(&run->facts, FACT_CLAIMED_PERIOD_NS);

		if (!gap_ns || !claimed_ns)
			continue;
		factor = (double)gap_ns / (double)claimed_ns;
		if (factor > 1.5 || factor < 1 / 1.5) {
			report_period(survey, run);
			return;
		}
	}
	if (factor > 0)
		report_pass(survey, factor,
			    "Samples came as often as they claim.");
}

void check_assumed_counts(const struct survey *survey)
{
	if (!survey_fact(survey, FACT_COUNTS_ASSUMED, NULL))
		return;

	struct finding *found = report_note(
		survey, (double)survey->total.samples,
		"The intervals take each count for one sample; if the counts "
		"are sums of periods or of time, they are too narrow.");

	found->is_remarked = true;
	if ((double)survey->total.samples > MOST_LIKELY_SAMPLES)
		finding_leaves_unchecked(found, HARMS_SHARES);
	finding_caveat(found, HARMS_SHARES, "assume that counts are samples");
	finding_explain(found, "The shares hold either way.");
	finding_fix(found, "For true intervals, read the recording that the "
			   "file was made from.");
}
