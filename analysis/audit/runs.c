// Whether runs or threads are long enough to be summed.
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
	report(survey,
	       survey_has(survey, MEASURES_THREADS) ? SAY_SHORT_MEASURED_THREADS
						    : SAY_SHORT_THREADS,
	       FIGURES(.extent.share = share, .count = threads,
		       .ns = round(period_ns),
		       .hz = ceil(share / ENOUGH_UNSEEN * NS_PER_SECOND /
				  period_ns / 1000) *
			     1000));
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
	if (counted >= MANY_RUNS && !survey->uncounted &&
	    survey->method == EVENT_SAMPLED)
		report(survey,
		       2 * brief <= counted ? SAY_RUNS_LONG_ENOUGH
					    : SAY_SHORT_RUNS,
		       FIGURES(.count = brief, .other_count = counted,
			       .hz = 10000));
}
