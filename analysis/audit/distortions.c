// Time in functions that betray a fault of the measurement, not of the program.
#include "analysis/audit/advice.h"
#include "analysis/audit/budget.h"

// The share of the functions with that role, and the name of the heaviest.
static double share_in(const struct survey *survey, enum runtime_role role,
		       const char **name_out)
{
	uint32_t function = 0;
	const uint64_t weight = survey_weight_in(survey, role, &function);

	*name_out = function_name(survey->prof, function);
	return survey_share(survey, weight);
}

// In a shared libc, or in a report that hides its rows, mcount is not seen.
static void estimate_overhead(const struct survey *survey)
{
	const double ns = MCOUNT_NS * (double)survey->total.calls;
	const double share = ns / (ns + (double)survey->total.weight);

	if (!survey_is_gprof(survey) || !survey->is_clock || share < 0.25)
		return;

	struct finding *found = report_note(
		survey, 100 * share,
		"Counting %s may have taken another %s, which is in no row.",
		COUNT(survey->total.calls, "call"), DURATION(ns));

	finding_explain(found, "A normal build does not spend that, and at -O2 "
			       "may not make most of the calls.");
	advise_recording(survey, found,
			 "Build without -pg, and sample instead");
}

void check_profiler_overhead(const struct survey *survey)
{
	const char *name = NULL;
	const double share = share_in(survey, ROLE_PROFILER, &name);

	if (share <= 0)
		estimate_overhead(survey);
	if (share < NOTABLE_SHARE)
		return;

	struct finding *found =
		report_doubt(survey, DOUBT_EXTRA, SHARE(share),
			     "%s of the time is the profiler's own, in " NAME
			     " and the like, which count the calls.",
			     PERCENT(share), name);

	finding_explain(found, "A normal build does not spend it. The total is "
			       "too high, and small functions that are called "
			       "often look costlier than they are.");
	advise_recording(survey, found,
			 "Build without -pg, and sample instead");
}

static const struct tick_trap {
	enum runtime_role role;
	enum doubt doubt;
	// Whether it catches a timer's signals, or else its interrupts.
	bool is_of_signals;
	const char *owner, *detail, *fix;
} tick_traps[] = {
	{ ROLE_UNBLOCKS_SIGNALS, DOUBT_AMBIGUOUS, true,
	  "the code that ran while signals were blocked",
	  "A tick is a signal, so it waits until signals are let in again. "
	  "That code's share is too low.",
	  "Leave SIGPROF unblocked, or sample without signals" },
	{ ROLE_DRAWS_TICKS, DOUBT_AMBIGUOUS, true,
	  "code that ran in other threads",
	  "macOS tends to give a tick to a thread that is in a system call, "
	  "not to the one that used the CPU.",
	  "Check the result on Linux, or measure it again" },
	{ ROLE_UNBLOCKS_INTERRUPTS, DOUBT_SPLIT, false,
	  "kernel code that ran just before, with interrupts off",
	  "A clock's tick is an interrupt, so it waits until they are let in "
	  "again. The kernel's total stands, and so do those of your own "
	  "functions.",
	  "Read callers' totals, or record the event cycles on a machine that "
	  "has it." },
};

void check_signal_masked(const struct survey *survey)
{
	const bool uses_signals = ticks_are_signals(survey);
	const char *event = event_name(survey->prof, survey->request->event);

	// A hardware counter's interrupt cannot be held up.
	if (survey_is_from_perf(survey) && !survey->is_clock &&
	    !strstr(event, "-clock"))
		return;
	for (size_t i = 0; i < ARRAY_LEN(tick_traps); i++) {
		const struct tick_trap *trap = &tick_traps[i];
		const char *name = NULL;
		const double share =
			trap->is_of_signals == uses_signals
				? share_in(survey, trap->role, &name)
				: 0;

		if (share < 0.1)
			continue;

		struct finding *found = report_doubt(
			survey, trap->doubt, SHARE(share),
			"%s of the ticks are in " NAME
			" and the like, and most likely belong to %s.",
			PERCENT(share), name, trap->owner);

		finding_explain(found, "%s", trap->detail);
		if (trap->is_of_signals)
			advise_recording(survey, found, trap->fix);
		else
			finding_fix(found, "%s", trap->fix);
	}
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
