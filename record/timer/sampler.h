// Samples running code where perf events are refused: a preloaded library gives
// each thread a timer on its CPU clock, and sends its stack at each signal.
#pragma once

#include "model/obstacles.h"
#include "record/live_event.h"

struct timer_sampler;

// The kernel's tick, which is the least time between two samples.
uint64_t timer_tick_ns(void);
// What keeps the library out of the program that a file holds.
enum obstacle timer_obstacle_in(const char *path);

// Puts the library into a temporary folder. The period is a multiple of the
// tick. On failure, errno is set too.
enum obstacle timer_sampler_new(uint64_t period_ns,
				struct timer_sampler **sampler_out);
void timer_sampler_free(struct timer_sampler *sampler);

// "NAME=VALUE" for the command's environment, ending in a null.
char *const *timer_sampler_settings(const struct timer_sampler *sampler);
const char *timer_sampler_library(const struct timer_sampler *sampler);

// Has each sample in that process tell whether its thread owns the lock.
void timer_sampler_watch(struct timer_sampler *sampler, pid_t pid,
			 uint64_t owner_addr, str_id name);
// Hands over the samples so far, in order of time.
void timer_sampler_drain(struct timer_sampler *sampler,
			 live_event_handler *handle, void *context);

// Makes the program's timers stop.
void timer_sampler_stop(struct timer_sampler *sampler);
// Leaves the library where it is, for processes that live on: without it, each
// program that they start would complain.
void timer_sampler_leave_library(struct timer_sampler *sampler);
