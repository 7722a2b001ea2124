// Time that gprof gave to the wrong symbol, as far as its saved report shows.
// It charges the code of each symbol that it drops to the one before.
#include "analysis/audit/rules.h"

// Nothing calls _fini but exit, once, and no counted code lies after it.
static void check_end_of_text(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const uint64_t calls = survey->by_function[i].calls;

		if (calls <= survey->runs.len ||
		    strcmp(function_name(survey->prof, i), "_fini") != 0)
			continue;
		REPORT(survey, CALLS_PAST_THE_CODE, .count = calls);
		return;
	}
}

static void check_idle_symbols(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, ROLE_RUNS_ONCE, &function));
	const char *name = function_name(survey->prof, function);

	if (share > 0)
		report(survey,
		       strcmp(name, "_init") ? SAY_TIME_IN_IDLE_SYMBOL
					     : SAY_TIME_IN_STUBS,
		       FIGURES(.extent.share = share, .function = name));
}

// Such a function may as well be a thread's entry, or lack -pg.
static void check_uncalled_symbols(const struct survey *survey)
{
	const unsigned excused =
		ROLE_ROOT | ROLE_RUNS_ONCE | ROLE_PROFILER | ROLE_LIBC_NAME;
	uint32_t heaviest = 0;
	uint64_t weight = 0;

	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const struct cost *cost = &survey->by_function[i];
		const struct span name =
			span_of(function_name(survey->prof, i));

		// A static C library is not compiled with -pg.
		if (cost->calls || !cost->weight ||
		    runtime_has_role(name, excused) ||
		    (*name.at == '_' && runtime_has_role(name, ROLE_RESERVED)))
			continue;
		weight += cost->weight;
		if (cost->weight > survey->by_function[heaviest].weight)
			heaviest = i;
	}

	const double share =
		survey_share(survey, survey->by_function[heaviest].weight);

	if (share >= NOTABLE_SHARE)
		REPORT(survey, NEVER_CALLED,
		       .extent.share = survey_share(survey, weight),
		       .most = share,
		       .function = survey_function(survey, heaviest));
}

void check_suspect_symbol(const struct survey *survey)
{
	if (!survey_has(survey, CHARGES_NEIGHBOURS))
		return;
	check_end_of_text(survey);
	if (survey_alarmed(survey, AUDIT_SUSPECT_SYMBOL))
		return;
	check_idle_symbols(survey);
	if (survey->has_arcs && !survey_is_reshaped(survey))
		check_uncalled_symbols(survey);
	if (survey->total.weight &&
	    !survey_finding(survey, AUDIT_SUSPECT_SYMBOL))
		REPORT(survey, NEIGHBOURS_UNKNOWN);
}
