// Whether several runs or threads can be summed, and whether they agree.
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
	const bool is_live = survey_has(survey, FORMAT_LIVE);
	const double enough_hz =
		ceil(share / ENOUGH_UNSEEN * NS_PER_SECOND / period_ns / 1000) *
		1000;
	struct finding *found =
		audit_report(survey->audit, AUDIT_SHORT_RUNS, SEVERITY_WARNING,
			     (double)threads,
			     "%s threads or processes are too short for this "
			     "sampling rate: up to "
			     "%s of the CPU time is in the wrong function.",
			     NUMBER((double)threads), PERCENT(share));

	finding_explain(
		found,
		"Each one's first sample comes %s after its start, so what "
		"they all do first is missed, and what follows gets its time.",
		DURATION(round_to_u64(period_ns)));
	finding_fix(found, "Sample faster: %s record -F %.0f -- PROGRAM",
		    is_live ? "profkit" : "perf",
		    is_live ? MIN(enough_hz, 10000.0) : enough_hz);
	// The recorder measures how long each thread ran.
	if (is_live)
		found->harms = HARMS_SHARES;
	return true;
}

static void check_short_runs(const struct survey *survey)
{
	size_t counted = 0;
	size_t brief = 0;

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
		audit_report(survey->audit, AUDIT_SHORT_RUNS, SEVERITY_OK,
			     (double)brief,
			     "Most of the %zu runs have 10 samples or more.",
			     counted);
		return;
	}

	struct finding *found = audit_report(
		survey->audit, AUDIT_SHORT_RUNS, SEVERITY_WARNING,
		(double)brief,
		"%zu of the %zu runs have under 10 samples, so their sum is "
		"biased, not just noisy.",
		brief, counted);

	finding_explain(found, "Each run's first sample comes a whole period "
			       "after its start, so the same parts of every "
			       "run are missed. More runs do not mend the "
			       "total or the shares.");
	finding_fix(found, "Repeat the work in a loop inside one process, or "
			   "sample faster: perf record -F 10000 PROGRAM");
}

// One run's cost in all, and its weight in each of the top functions.
struct run_cost {
	struct cost all;
	uint64_t weight[COMPARED_FUNCTIONS];
};

// The runs with samples enough to compare.
struct comparison {
	const struct survey *survey;
	struct run_cost *costs;
	u32_vec runs, top;
};

static void comparison_clear(struct comparison *cmp)
{
	free(cmp->costs);
	vec_clear(&cmp->runs);
	vec_clear(&cmp->top);
}

static void comparison_fill(struct comparison *cmp)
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
struct spread {
	double chi_square, least, most;
	uint32_t least_run, most_run;
};

static void spread_add(struct spread *spread, uint32_t run, double value,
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
static bool is_beyond_chance(const struct spread *spread, size_t runs)
{
	const double freedom = (double)runs - 1;
	const double variance = 2 / (9 * freedom);

	return cbrt(spread->chi_square / freedom) >
	       1 - variance + Z_RARE * sqrt(variance);
}

static const char *name_of(const struct comparison *cmp, uint32_t run)
{
	return run_name(cmp->survey, &cmp->survey->prof->runs.at[run]);
}

static struct finding *compare_totals(const struct comparison *cmp)
{
	struct spread spread = { 0 };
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
	return audit_report(cmp->survey->audit, AUDIT_UNEVEN_RUNS,
			    SEVERITY_NOTE, factor,
			    "The runs differ by more than sampling error: %s "
			    "did %s times the work of %s.",
			    name_of(cmp, spread.most_run), NUMBER(factor),
			    name_of(cmp, spread.least_run));
}

static struct finding *compare_shares(const struct comparison *cmp, size_t rank)
{
	const struct survey *survey = cmp->survey;
	const uint32_t function = cmp->top.at[rank];
	const double mean =
		survey_share(survey, survey->by_function[function].weight);
	struct spread spread = { 0 };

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
	return audit_report(survey->audit, AUDIT_UNEVEN_RUNS, SEVERITY_NOTE,
			    100 * (spread.most - spread.least),
			    "The runs differ by more than sampling error: " NAME
			    " has %s of %s, but %s of %s.",
			    function_name(survey->prof, function),
			    PERCENT(spread.most), name_of(cmp, spread.most_run),
			    PERCENT(spread.least),
			    name_of(cmp, spread.least_run));
}

static void check_uneven_runs(const struct survey *survey)
{
	SCOPED(comparison_clear) struct comparison cmp = { .survey = survey };

	comparison_fill(&cmp);
	if (cmp.runs.len < 2)
		return;

	struct finding *found = compare_totals(&cmp);

	for (size_t rank = 0; !found && rank < cmp.top.len; rank++)
		found = compare_shares(&cmp, rank);
	if (!found) {
		audit_report(survey->audit, AUDIT_UNEVEN_RUNS, SEVERITY_OK,
			     NO_VALUE, "%zu runs agree within sampling error.",
			     cmp.runs.len);
		return;
	}
	finding_explain(found, "Their sum is right, but describes no one run.");
	finding_fix(found, "See them apart: profkit flat --by run,function %s",
		    survey->inputs);
}

void audit_runs(struct survey *survey)
{
	if (!check_short_threads(survey))
		check_short_runs(survey);
	if (!survey->request->alarms_only && survey->runs.len > 1)
		check_uneven_runs(survey);
}
