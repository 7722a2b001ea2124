// Time in functions that betray a fault of the measurement, not of the program.
#include "analysis/audit/budget.h"
#include "analysis/tally.h"

// About what the call of a hook costs the function that makes it.
#define HOOK_CALL_NS 2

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

	if (survey_has(survey, BY_MCOUNT) && survey->is_clock && share >= 0.25)
		REPORT(survey, COUNTING_UNSEEN, .extent.share = share,
		       .count = survey->total.calls, .ns = ns,
		       .other_ns = MCOUNT_NS);
}

static void check_timing_of_calls(const struct survey *survey)
{
	const struct query query = { .by.keys = KEY_BIT(KEY_FUNCTION),
				     .event = survey->request->event };
	AUTO(tally_free) struct tally *tally = tally_new(survey->prof, &query);
	const double share = survey_share(survey, tally->overhead);

	if (share >= 0.01)
		REPORT(survey, CALLS_TIMED, .extent.share = share,
		       .count = survey->total.calls);
}

// The recorder keeps its hooks' time apart, but not that of calling them.
static void weigh_hooks(const struct survey *survey)
{
	uint32_t function = 0;
	const uint64_t apart_ns =
		survey_weight_in(survey, ROLE_PROFILER, &function);
	uint64_t mixed_ns = 0, most_ns = 0;

	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const struct cost *cost = &survey->by_function[i];
		const uint64_t ns =
			MIN(cost->weight,
			    multiply_saturating(cost->calls, HOOK_CALL_NS));

		mixed_ns += ns;
		function = ns > most_ns ? i : function;
		most_ns = MAX(most_ns, ns);
	}

	const double share = MIN(survey_share(survey, apart_ns + mixed_ns), 1);

	if (share >= NOTABLE_SHARE)
		REPORT(survey, HOOKS_OVERHEAD, .extent.share = share,
		       .count = survey->total.calls, .ns = (double)apart_ns,
		       .other_ns = (double)mixed_ns,
		       .function = survey_function(survey, function));
}

void check_profiler_overhead(const struct survey *survey)
{
	const char *name = NULL;
	const double share = share_in(survey, ROLE_PROFILER, &name);

	if (survey_fact(survey, FACT_CALL_NS, NULL))
		check_timing_of_calls(survey);
	else if (survey->has_arcs && survey_has(survey, MEASURES_THREADS))
		weigh_hooks(survey);
	else if (share <= 0)
		estimate_overhead(survey);
	else if (share >= NOTABLE_SHARE)
		REPORT(survey, OVERHEAD, .extent.share = share,
		       .function = name);
}

// Functions that get the ticks of other code.
static const struct tick_trap {
	enum runtime_role role;
	// Whether it catches a timer's signals, or else its interrupts.
	bool is_of_signals;
	enum statement_id id;
} tick_traps[] = {
	{ ROLE_UNBLOCKS_SIGNALS, true, SAY_SIGNAL_HELD },
	{ ROLE_DRAWS_TICKS, true, SAY_SIGNAL_MISDIRECTED },
	{ ROLE_UNBLOCKS_INTERRUPTS, false, SAY_INTERRUPT_HELD },
};

void check_signal_masked(const struct survey *survey)
{
	// Only a timer can be held up, and not a hardware counter's interrupt.
	if (survey->measure != MEASURE_CPU_TIME && !survey->is_wall &&
	    (survey->measure != MEASURE_COUNT || survey_has(survey, BY_PERF)))
		return;
	for (size_t i = 0; i < ARRAY_LEN(tick_traps); i++) {
		const struct tick_trap *trap = &tick_traps[i];
		const char *name = NULL;
		const double share =
			trap->is_of_signals == survey_has(survey, BY_SIGNAL)
				? share_in(survey, trap->role, &name)
				: 0;

		if (share >= 0.1)
			report(survey, trap->id,
			       FIGURES(.extent.share = share,
				       .function = name));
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

	if (share >= 0.5)
		REPORT(survey, STARTUP_ONLY, .extent.share = share);
}
