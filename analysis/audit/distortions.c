// Time in functions that betray a fault of the measurement, not of the program.
#include "analysis/audit/rules.h"

void check_profiler_overhead(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, ROLE_PROFILER, &function));

	if (share < 0.1)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_EXTRA, SHARE(share),
		"%s of the time is the profiler's own, in " NAME
		" and its kin, which count the calls.",
		PERCENT(share), function_name(survey->prof, function));

	finding_explain(found, "A normal build does not spend it. The total is "
			       "too high, and small functions that are called "
			       "often look costlier than they are.");
	finding_fix(found, "Build without -pg, and sample instead");
	finding_command(found, "profkit record -- PROGRAM");
}

void check_suspect_symbol(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, ROLE_RUNS_ONCE, &function));

	if (share < 0.05 || !survey_has(survey, FORMAT_GPROF))
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_AMBIGUOUS, SHARE(share),
		"%s of the time is charged to " NAME
		" or its like, which run once and cannot have used it.",
		PERCENT(share), function_name(survey->prof, function));

	finding_explain(found, "It belongs to code just after them whose name "
			       "gprof dropped, such as a static function or a "
			       "compiler's clone. The total stands.");
	finding_fix(found, "Read the gmon.out itself");
	finding_command(found, "gmon-inspect PROGRAM gmon.out");
}

void check_signal_masked(const struct survey *survey)
{
	if (!survey_is_gprof(survey) && !survey_has(survey, FORMAT_PPROF))
		return;

	uint32_t function = 0;
	const double share = survey_share(
		survey,
		survey_weight_in(survey, ROLE_UNBLOCKS_SIGNALS, &function));

	if (share < 0.1)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_AMBIGUOUS, SHARE(share),
		"%s of the ticks are in " NAME
		", and most likely belong to the code that ran while signals "
		"were blocked.",
		PERCENT(share), function_name(survey->prof, function));

	finding_explain(found,
			"A tick is a signal, so it waits until signals are let "
			"in again. That code's share is too low.");
	finding_fix(found,
		    "Leave SIGPROF unblocked, or sample without signals");
	finding_command(found, "profkit record -- PROGRAM");
}

static double startup_share(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	uint32_t function = 0;
	struct cost kernel = { 0 };
	struct cost loader = { 0 };

	for (size_t i = 1; i < prof->modules.len; i++) {
		if (module_is_kernel(&prof->modules.at[i]))
			cost_add(&kernel, &survey->by_module[i]);
		else if (runtime_module(survey_text(
				 survey, prof->modules.at[i].path)) ==
			 RUNTIME_LOADER)
			cost_add(&loader, &survey->by_module[i]);
	}

	const uint64_t services =
		survey_weight_in(survey, ROLE_LOADER_SERVICE, &function);
	const uint64_t user =
		loader.weight - MIN(loader.weight, services) +
		survey_weight_in(survey, ROLE_STARTUP_WORK, &function);
	const uint64_t early =
		survey_is_reshaped(survey)
			? 0
			: MIN(survey_fact(survey, FACT_STARTUP_KERNEL_SAMPLES,
					  NULL),
			      kernel.samples);

	return MIN(survey_share(survey, user) +
			   (double)early /
				   (double)MAX(survey->total.samples, 1U),
		   1);
}

void check_startup_only(const struct survey *survey)
{
	const double share = startup_share(survey);

	if (share < 0.5)
		return;

	struct finding *found =
		report_doubt(survey, DOUBT_STARTUP, SHARE(share),
			     "%s of the profile is start-up and exit, not the "
			     "program's own code.",
			     PERCENT(share));

	finding_explain(found,
			"Loading it and its libraries took longer than its "
			"work did. The shares say little about your functions, "
			"and neither source files nor -g would change that.");
	finding_fix(found, "Give the program some seconds of work in one "
			   "process: a larger input, or a loop around it.");
}
