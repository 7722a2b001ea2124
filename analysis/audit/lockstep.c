// Work that repeats in step with the ticks. They then meet the same part of it
// every time, and more samples do not help.
#include "analysis/audit/budget.h"

// Work that repeats more slowly spans many ticks. Faster work is moved out of
// step by the jitter of the ticks themselves.
#define SLOWEST_CYCLE_HZ 20.0
#define FASTEST_CYCLE_HZ 4000.0
// A function with under this part of another's samples has next to none.
#define STARVED 0.05

// Programs pace themselves in round numbers, and signals come at the kernel's
// tick whatever rate was asked for.
static bool ticks_are_round(const struct survey *survey)
{
	return survey_has(survey, BY_SIGNAL) ||
	       (survey->stated_period &&
		survey->stated_period % NS_PER_MS == 0);
}

static bool program_keeps_time(const struct survey *survey)
{
	for (size_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (module_has(module, TRAIT_KEEPS_TIME) &&
		    survey_share(survey, survey->by_module[i].weight) >=
			    NOTABLE_SHARE &&
		    !runtime_is_system_module(
			    survey_text(survey, module->path)))
			return true;
	}
	return false;
}

// A program that only times itself reads the clock too rarely to be seen at it.
static bool watches_the_clock(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;

	for (size_t i = 1; i < survey->prof->modules.len; i++)
		if (survey->prof->modules.at[i].kind == MODULE_VDSO &&
		    survey->by_module[i].samples)
			return true;
	return (double)budget->sampled_ns < UNSAMPLED * (double)budget->wall_ns;
}

// Of the functions that are called as often as this one, the one with the least
// time; zero if there is none.
static uint32_t partner_of(const struct survey *survey, uint32_t function)
{
	const struct cost *costs = survey->by_function;
	uint32_t least = 0;

	for (uint32_t i = 1; i < survey->prof->functions.len; i++)
		if (i != function &&
		    costs[i].calls + 1 >= costs[function].calls &&
		    costs[i].calls <= costs[function].calls + 1 &&
		    (!least || costs[i].weight < costs[least].weight))
			least = i;
	return least;
}

// Counted calls show a cycle: hot functions that take turns.
static void check_cycles(const struct survey *survey)
{
	const double seconds = (double)survey->audit->budget.sampled_ns / 1e9;
	AUTO_VEC u32_vec top = { 0 };

	survey_top(survey, 3, &top);
	vec_each (function, &top) {
		const struct cost *cost = &survey->by_function[*function];
		const double rate_hz = (double)cost->calls / seconds;

		if (rate_hz < SLOWEST_CYCLE_HZ || rate_hz > FASTEST_CYCLE_HZ ||
		    cost->calls < MEANINGFUL_SAMPLES ||
		    survey_share(survey, cost->weight) < NOTABLE_SHARE)
			continue;

		const uint32_t partner = partner_of(survey, *function);
		const bool is_starved =
			(double)survey->by_function[partner].weight <
			STARVED * (double)cost->weight;

		if (!partner)
			continue;
		report(survey,
		       is_starved && rate_is_kernel_tick(rate_hz)
			       ? SAY_IN_STEP
			       : SAY_MAY_BE_IN_STEP,
		       FIGURES(.number = rate_hz,
			       .function = survey_function(survey, *function),
			       .other_function =
				       survey_function(survey, partner),
			       .hz = SAFE_RATE_HZ));
		return;
	}
}

void check_lockstep(const struct survey *survey)
{
	// unplaced-time says the same of the recorder's timers.
	if (survey->audit->timer_tick_ns || !survey->audit->budget.sampled_ns ||
	    !ticks_are_round(survey) || !program_keeps_time(survey))
		return;
	if (survey->has_arcs)
		check_cycles(survey);
	else if (watches_the_clock(survey))
		REPORT(survey, MAY_BE_IN_STEP, .number = NAN,
		       .hz = SAFE_RATE_HZ);
}
