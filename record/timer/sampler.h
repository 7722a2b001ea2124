// Samples running code where perf events are refused: a preloaded library gives
// each thread a timer on its CPU clock, and sends its stack at each signal.
#pragma once

#include "model/obstacles.h"
#include "record/live_event.h"

struct timer_sampler;

// The kernel's tick, which is the least time between two samples.
uint64_t timer_tick_ns(void);

// OBSTACLE_NONE if the kernel's CPU timers interrupt no call.
enum obstacle timer_kernel_obstacle(void);

// Puts the library into a temporary folder. `program` is the file that will run
// first, or null. Unless `arena_fd` is -1, the library also counts calls there.
// On failure, errno is set too.
enum obstacle timer_sampler_new(const char *program, int arena_fd,
				struct timer_sampler **sampler_out);
// Programs that start from now on get timers. The period is a multiple of the
// tick.
void timer_sampler_start(struct timer_sampler *sampler, uint64_t period_ns);
void timer_sampler_free(struct timer_sampler *sampler);

// "NAME=VALUE" for the command's environment, ending in a null.
char *const *timer_sampler_variables(const struct timer_sampler *sampler);
const char *timer_sampler_library(const struct timer_sampler *sampler);

// Has each sample in that process tell whether its thread owns the lock.
void timer_sampler_watch(struct timer_sampler *sampler, pid_t pid,
			 uint64_t owner_addr, str_id name);
// Has that process sample only user code from its next signal on.
void timer_sampler_saw_io_uring(struct timer_sampler *sampler, pid_t pid);
// Why a thread gets no samples; OBSTACLE_NONE if there is no sign of a cause.
enum obstacle timer_sampler_diagnose(const struct timer_sampler *sampler,
				     struct task_id id);
// Hands over the samples so far, in order of time.
void timer_sampler_drain(struct timer_sampler *sampler,
			 live_event_handler *handle, void *context);

// Makes the program's timers stop.
void timer_sampler_stop(struct timer_sampler *sampler);
// Leaves the library where it is, for processes that live on: without it, each
// program that they start would complain.
void timer_sampler_leave_library(struct timer_sampler *sampler);
