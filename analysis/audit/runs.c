// Whether runs or threads are long enough to be summed.
#include "analysis/audit/advice.h"
#include "analysis/audit/budget.h"

enum {
	MANY_RUNS = 5,
};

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
	const bool is_live = survey_has(survey, MEASURES_THREADS);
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
