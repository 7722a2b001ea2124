// Time that gprof gave to the wrong symbol, as far as its saved report shows.
// It charges the code of each symbol that it drops to the one before.
#include "analysis/audit/rules.h"

static void advise_on_report(struct finding *found)
{
	finding_fix(found, "Read the gmon.out itself");
	finding_command(found, "gmon-inspect PROGRAM gmon.out");
}

// Nothing calls _fini but exit, once, and no counted code lies after it.
static void check_end_of_text(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const uint64_t calls = survey->by_function[i].calls;

		if (calls <= survey->runs.len ||
		    strcmp(function_name(survey->prof, i), "_fini") != 0)
			continue;

		struct finding *found = report_doubt(
			survey, DOUBT_AMBIGUOUS, WHOLE_PROFILE,
			"The report has %s of _fini, which lie past the end of "
			"the code: gprof was given another binary than the one "
			"that ran.",
			COUNT(calls, "call"));

		finding_is_certain(found);
		finding_explain(
			found,
			"Any name in it may be wrong. The total stands.");
		finding_fix(found, "Run the program again, and read the new "
				   "gmon.out with that very build");
		finding_command(found, "gmon-inspect PROGRAM gmon.out");
		return;
	}
}

static void check_idle_symbols(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, ROLE_RUNS_ONCE, &function));
	const char *name = function_name(survey->prof, function);

	if (share <= 0)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_AMBIGUOUS, SHARE(share),
		"%s of the time is charged to " NAME
		" or its like, which hardly run and cannot have used it.",
		PERCENT(share), name);

	finding_explain(
		found,
		!strcmp(name, "_init")
			? "After _init come the stubs through which shared "
			  "libraries are called, and the libraries' own time, "
			  "which is likely far more, is in no row."
			: "It belongs to code just after them whose name gprof "
			  "dropped, such as a static function or a compiler's "
			  "clone. The total stands.");
	advise_on_report(found);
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

	if (share < NOTABLE_SHARE)
		return;

	struct finding *found = report_note(
		survey, 100 * survey_share(survey, weight),
		NAME " has %s of the time but was never called, so that may be "
		     "the time of a neighbour whose name gprof dropped.",
		FUNCTION(survey->prof, heaviest), PERCENT(share));

	found->is_remarked = true;
	finding_leaves_unchecked(found, HARMS_SHARES);
	finding_explain(found,
			"gprof drops OpenMP regions and a compiler's clones. "
			"But the figure is right if it is a thread's entry, is "
			"called from a library, or was compiled without -pg.");
	advise_on_report(found);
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
		finding_caveat(report_skip(survey,
					   "a report does not show whether a "
					   "row holds the time of a neighbour "
					   "whose name gprof dropped",
					   "Read the gmon.out itself."),
			       HARMS_SHARES, "rest on gprof's names");
}
