// What is known of the run's true times, for the rules on totals.
#pragma once

#include "analysis/audit/rules.h"

// A time under this part of another falls short of it.
#define UNSAMPLED 0.85

#define NOT_THE_WHOLE_RUN "the rows are no longer those of the whole run"
#define AUDIT_UNFILTERED "Audit the profile before it is filtered."
#define NO_CPU_TIME "the run's true CPU time is not known"
#define GIVE_TIMES                                                           \
	"Run the program under `time`, then add --wall REAL --cpu USER+SYS " \
	"or --times FILE."

// Fills in what is known of the budget, before any rule runs.
void budget_init(const struct survey *survey);

// A fact's sum,if it is of the same runs as the rows are.
uint64_t budget_fact(const struct survey *survey, enum fact fact);
bool budget_cpu_is_sampled(const struct survey *survey);
// How far an honest total may be from a true time: sampling error, a part of a
// period for each run, and the error of the true time itself.
double budget_noise_ns(const struct survey *survey, double true_ns);
// Whether tick-driven samples come from a run that was often off its CPU.
bool ticks_may_be_skewed_by_load(const struct survey *survey);
// With no CPU time of its own, a recording still has its timestamps.
bool timestamps_confirm_total(const struct survey *survey);

// Whether the total can be held against the run. If not, the check is skipped.
bool total_is_comparable(const struct survey *survey);
