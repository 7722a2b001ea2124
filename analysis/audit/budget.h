// What is known of the run's true times, for the rules on totals.
#pragma once

#include "analysis/audit/survey.h"

// A time under this part of another falls short of it.
#define UNSAMPLED 0.85

#define NO_CPU_TIME "the run's true CPU time is not known"
#define GIVE_TIMES                                                           \
	"Run the program under `time`, then add --wall REAL --cpu USER+SYS " \
	"or --times FILE."

// A fact's sum, if it is of the same runs as the rows are.
uint64_t budget_fact(const struct survey *survey, enum fact fact);
bool budget_cpu_is_sampled(const struct survey *survey);
// How far an honest total may be from a true time: sampling error, a part of a
// period for each run, and the error of the true time itself.
double budget_noise_ns(const struct survey *survey, double true_ns);
// Whether tick-driven samples come from a run that was often off its CPU.
bool budget_may_be_crowded(const struct survey *survey);
// With no CPU time of its own, a recording still has its timestamps.
bool budget_timestamps_vouch(const struct survey *survey);

// The rule of inflation.c, which audit_totals applies where it can.
void audit_inflation(const struct survey *survey);
