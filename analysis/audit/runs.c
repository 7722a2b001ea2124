// Whether several runs or threads can be summed, and whether they agree.
#include "analysis/audit/advice.h"
#include "analysis/audit/budget.h"

enum {
	MANY_RUNS = 5,
	COMPARED_FUNCTIONS = 5,
};

// The standard normal deviate that chance passes once in 10,000 times.
#define Z_RARE 3.719
// A rate is advised at which threads' first periods are this share of their
// time.
#define ENOUGH_UNSEEN 0.03

// Each thread has a timer of its own, and so the bias of a short run. Returns
// whether that was reported.
static bool check_short_threads(const struct survey *survey)
{
	const uint64_t threads = survey_fact(survey, FACT_SAMPLED_BIRTHS, NULL);
	const double period_ns = survey_period_ns(survey);
	const double unseen_ns = (double)threads * period_ns;
	const double cpu_ns = (double)budget_fact(survey, FACT_CPU_NS);
	const double wall_ns = (double)budget_fact(survey, FACT_WALL_NS);

	if (threads < MANY_RUNS || cpu_ns <= 0 ||
	    survey_fact(survey, FACT_SYSTEM_WIDE, NULL) ||
	    unseen_ns * MEANINGFUL_SAMPLES < cpu_ns ||
	    (survey->is_wall && unseen_ns < NOTABLE_SHARE * wall_ns))
		return false;

	const double share = MIN(unseen_ns / cpu_ns, 1.0);
	// The recorder measures how long each thread ran, so its total stands.
	const bool is_live = survey_has(survey, FORMAT_LIVE);
	const double enough_hz =
		ceil(share / ENOUGH_UNSEEN * NS_PER_SECOND / period_ns / 1000) *
		1000;
	struct finding *found = report_doubt(
		survey, is_live ? DOUBT_AMBIGUOUS : DOUBT_LEFT_OUT,
		SHARE(share),
		"%s threads or processes are too short for this sampling rate: "
		"up to %s of the CPU time is in the wrong function.",
		NUMBER((double)threads), PERCENT(share));

	found->value = (double)threads;
	finding_explain(
		found,
		"Each one's first sample comes %s after its start, so what "
		"they all do first is missed, and what follows gets its time.",
		DURATION(round_to_u64(period_ns)));
	advise_rate(survey, found, "Sample faster", enough_hz);

	return true;
}

void check_short_runs(const struct survey *survey)
{
	size_t counted = 0;
	size_t brief = 0;

	if (check_short_threads(survey))
		return;
	vec_each (run, &survey->runs) {
		const struct facts *facts = &survey->prof->runs.at[*run].facts;

		if (!fact_known(facts, FACT_SAMPLES))
			continue;
		counted++;
		brief += fact_get(facts, FACT_SAMPLES) < MEANINGFUL_SAMPLES;
	}
	if (counted < MANY_RUNS || survey->uncounted)
		return;
	if (2 * brief <= counted) {
		report_pass(survey, (double)brief,
			    "Most of the %zu runs have 10 samples or more.",
			    counted);
		return;
	}

	struct finding *found =
		report_doubt(survey, DOUBT_LEFT_OUT, WHOLE_PROFILE,
			     "%zu of the %zu runs have under 10 samples, so "
			     "their sum is biased, not just noisy.",
			     brief, counted);

	found->value = (double)brief;
	finding_explain(found,
			"Each run's first sample comes a whole period after "
			"its start, so the same parts of every run are missed. "
			"More runs do not correct the total or the shares.");
	advise_rate(survey, found,
		    "Repeat the work in a loop inside one process, or sample "
		    "faster",
		    10000);
}

// One run's cost in all, and its weight in each of the top functions.
struct run_cost {
	struct cost all;
	uint64_t weight[COMPARED_FUNCTIONS];
};

// The runs with samples enough to compare.
struct run_comparison {
	const struct survey *survey;
	struct run_cost *costs;
	u32_vec runs, top;
};

static void comparison_clear(struct run_comparison *cmp)
{
	free(cmp->costs);
	vec_clear(&cmp->runs);
	vec_clear(&cmp->top);
}

static void comparison_fill(struct run_comparison *cmp)
{
	const struct profile *prof = cmp->survey->prof;

	cmp->costs = xcalloc(prof->runs.len, sizeof(*cmp->costs));
	survey_top(cmp->survey, COMPARED_FUNCTIONS, &cmp->top);
	vec_each (row, &prof->rows) {
		struct run_cost *run = &cmp->costs[row_context(prof, row)->run];
		const uint32_t function =
			stack_frame(prof, row->stack)->function;

		if (!survey_takes(cmp->survey, row))
			continue;
		cost_add(&run->all, &row->cost);
		for (size_t i = 0; i < cmp->top.len; i++)
			if (cmp->top.at[i] == function)
				run->weight[i] += row->cost.weight;
	}
	vec_each (run, &cmp->survey->runs)
		if (cmp->costs[*run].all.samples >= MEANINGFUL_SAMPLES &&
		    cmp->costs[*run].all.weight)
			vec_push(&cmp->runs, *run);
}

// How one quantity varies over the runs.
struct run_spread {
	double chi_square, least, most;
	uint32_t least_run, most_run;
};

static void spread_add(struct run_spread *spread, uint32_t run, double value,
		       double mean, double variance)
{
	if (variance > 0)
		spread->chi_square +=
			(value - mean) * (value - mean) / variance;
	if (!spread->least_run || value < spread->least) {
		spread->least = value;
		spread->least_run = run;
	}
	if (!spread->most_run || value > spread->most) {
		spread->most = value;
		spread->most_run = run;
	}
}

// By Wilson and Hilferty's approximation of the chi-square distribution.
static bool is_beyond_chance(const struct run_spread *spread, size_t runs)
{
	const double freedom = (double)runs - 1;
	const double variance = 2 / (9 * freedom);

	return cbrt(spread->chi_square / freedom) >
	       1 - variance + Z_RARE * sqrt(variance);
}

static const char *name_of(const struct run_comparison *cmp, uint32_t run)
{
	return run_name(cmp->survey, &cmp->survey->prof->runs.at[run]);
}

static struct finding *compare_totals(const struct run_comparison *cmp)
{
	struct run_spread spread = { 0 };
	double mean = 0;

	vec_each (run, &cmp->runs)
		mean += (double)cmp->costs[*run].all.weight /
			(double)cmp->runs.len;
	vec_each (run, &cmp->runs) {
		const struct cost *all = &cmp->costs[*run].all;

		spread_add(&spread, *run, (double)all->weight, mean,
			   mean * (double)all->weight / (double)all->samples);
	}

	const double factor = spread.most / spread.least;

	if (factor < 1.15 || !is_beyond_chance(&spread, cmp->runs.len))
		return NULL;
	return report_note(cmp->survey, factor,
			   "The runs differ by more than sampling error: %s "
			   "did %s times the work of %s.",
			   name_of(cmp, spread.most_run), NUMBER(factor),
			   name_of(cmp, spread.least_run));
}

static struct finding *compare_shares(const struct run_comparison *cmp,
				      size_t rank)
{
	const struct survey *survey = cmp->survey;
	const uint32_t function = cmp->top.at[rank];
	const double mean =
		survey_share(survey, survey->by_function[function].weight);
	struct run_spread spread = { 0 };

	vec_each (run, &cmp->runs) {
		const struct run_cost *cost = &cmp->costs[*run];
		const double samples = (double)cost->all.samples;

		// The test does not hold where so few samples are expected.
		if (MIN(mean, 1 - mean) * samples < 2)
			return NULL;
		spread_add(&spread, *run,
			   (double)cost->weight[rank] /
				   (double)cost->all.weight,
			   mean, mean * (1 - mean) / samples);
	}
	if (spread.most - spread.least < 0.05 ||
	    !is_beyond_chance(&spread, cmp->runs.len))
		return NULL;
	return report_note(survey, 100 * (spread.most - spread.least),
			   "The runs differ by more than sampling error: " NAME
			   " has %s of %s, but %s of %s.",
			   function_name(survey->prof, function),
			   PERCENT(spread.most), name_of(cmp, spread.most_run),
			   PERCENT(spread.least),
			   name_of(cmp, spread.least_run));
}

void check_uneven_runs(const struct survey *survey)
{
	SCOPED(comparison_clear)
	struct run_comparison cmp = { .survey = survey };

	comparison_fill(&cmp);
	if (cmp.runs.len < 2) {
		report_skip(survey, RUNS_TOO_SHORT,
			    "Give each run some seconds of work.");
		return;
	}

	struct finding *found = compare_totals(&cmp);

	for (size_t rank = 0; !found && rank < cmp.top.len; rank++)
		found = compare_shares(&cmp, rank);
	if (!found) {
		report_pass(survey, NO_VALUE,
			    "%zu runs agree within sampling error.",
			    cmp.runs.len);
		return;
	}
	finding_explain(found, "Their sum is right, but describes no one run.");
	finding_fix(found, "See them apart");
	finding_command(found, "profkit flat --by run,function %s",
			survey->inputs);
}
