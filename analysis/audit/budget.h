// What is known of the run's true times, for the rules on totals.
#pragma once

#include "analysis/audit/rules.h"

// A time under this part of another falls short of it.
#define UNSAMPLED 0.85
// A call of glibc 2.36's mcount on x86-64.
#define MCOUNT_NS 8.0
#define SLOWEST_KERNEL_HZ 100.0
// Nearly any machine has these.
#define FEW_CPUS 4

// What is known of it before any rule runs.
struct time_budget budget_of(const struct survey *survey);

// A fact's sum, if it is of the same runs as the rows are.
uint64_t budget_fact(const struct survey *survey, enum fact fact);
bool budget_cpu_is_sampled(const struct survey *survey);
// How far an honest total may be from a true time: sampling error, a part of a
// period for each run, and the error of the true time itself.
double budget_noise_ns(const struct survey *survey, double true_ns);
// Whether tick-driven samples come from a run that was often off its CPU.
bool ticks_may_be_skewed_by_load(const struct survey *survey);
// With no CPU time of its own, a file may still have timestamps, or a duration.
bool timestamps_confirm_total(const struct survey *survey);
bool duration_confirms_total(const struct survey *survey);
// Whether every thread was sampled from the run's start to its end, so that
// nothing can be missing.
bool samples_fill_the_run(const struct survey *survey);
// A timer that all threads share gives at most one signal for each of the
// kernel's ticks. This is the kernel's rate if that many came, and otherwise 0.
double shared_timer_ceiling(const struct survey *survey);

// Whether rows are known to be missing, so that the total is only a floor.
bool rows_are_missing(const struct survey *survey);
// Skips the check if the total is further from a true time than it should be,
// but no further than chance allows; or if that time is too short to be exact.
bool skip_short_run(const struct survey *survey, double true_ns, double error);
// The rate that the profile's seconds are based on; 0 if it is not known.
double budget_stated_rate(const struct survey *survey);
// The rate that kernels are built with, if this one is near it; otherwise 0.
double kernel_tick_near(double rate_hz);
// Whether it is too near for chance.
bool rate_is_kernel_tick(double rate_hz);
// Whether the total can be held against the run. If not, the check is skipped.
bool total_is_comparable(const struct survey *survey);
