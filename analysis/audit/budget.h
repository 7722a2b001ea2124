// What is known of the run's true times, for the rules on totals.
#pragma once

#include "analysis/audit/rules.h"

// A time under this part of another falls short of it.
#define UNSAMPLED 0.85
// A call of glibc 2.36's mcount on x86-64.
#define MCOUNT_NS 8.0

#define NOT_THE_WHOLE_RUN "the rows are no longer those of the whole run"
#define AUDIT_UNFILTERED "Audit the profile before it is filtered."
#define TOO_SHORT "the run is too short to compare with its samples"
#define GIVE_WORK "Give the program some seconds of work."
#define NO_CPU_TIME "the run's true CPU time is not known"
#define GIVE_TIMES                                                           \
	"Run the program under `time`, then add --wall REAL --cpu USER+SYS " \
	"or --times FILE."

// Fills in what is known of the budget, before any rule runs.
void budget_init(const struct survey *survey);

// A fact's sum, if it is of the same runs as the rows are.
uint64_t budget_fact(const struct survey *survey, enum fact fact);
bool budget_cpu_is_sampled(const struct survey *survey);
// How far an honest total may be from a true time: sampling error, a part of a
// period for each run, and the error of the true time itself.
double budget_noise_ns(const struct survey *survey, double true_ns);
// Whether the samples were taken by a timer's signal, not by its interrupt.
bool ticks_are_signals(const struct survey *survey);
// Whether tick-driven samples come from a run that was often off its CPU.
bool ticks_may_be_skewed_by_load(const struct survey *survey);
// With no CPU time of its own, a recording still has its timestamps.
bool timestamps_confirm_total(const struct survey *survey);

// Whether rows are known to be missing, so that the total is only a floor.
bool rows_are_missing(const struct survey *survey);
// Reports that the total is unchecked, and why.
struct finding *skip_total(const struct survey *survey, const char *why,
			   const char *fix);
// The same, if the total is further from a true time than it should be, but no
// further than chance allows; or if that time is too short to be exact.
bool skip_short_run(const struct survey *survey, double true_ns, double error);
// The rate that the profile's seconds are based on; 0 if it is not known.
double budget_stated_rate(const struct survey *survey);
// The rate that kernels are built with, if this one is near it; otherwise 0.
double kernel_tick_near(double rate_hz);
// Whether the total can be held against the run. If not, the check is skipped.
bool total_is_comparable(const struct survey *survey);
