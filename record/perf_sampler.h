// Perf events on some threads and all that they start: samples of running code,
// and the exact times of switches, forks, execs and exits.
#pragma once

#include "model/obstacles.h"
#include "record/live_event.h"

struct perf_sampler;

// With `from_exec` the events start at the thread's next exec. If the kernel
// refuses, errno is set too.
enum obstacle perf_sampler_new(pid_t tid, uint64_t period_ns, bool from_exec,
			       struct perf_sampler **sampler_out);
void perf_sampler_free(struct perf_sampler *sampler);

// Adds a thread that already exists. One that has ended is no obstacle.
enum obstacle perf_sampler_follow(struct perf_sampler *sampler, pid_t tid);
// A thread or process that ends can take its creator's half-used period with
// it, so that one which often starts them gets no samples. That stops for as
// long as the descriptor is open; negative if it is refused.
int perf_keep_own_clock(pid_t tid);
// Whether samples are also taken while a thread is in the kernel.
bool perf_sampler_sees_kernel(const struct perf_sampler *sampler);

// Hands over, in order of time, the records up to that time.
void perf_sampler_drain(struct perf_sampler *sampler, uint64_t until_ns,
			live_event_handler *handle, void *context);

// What an error of perf_event_open means, given kernel.perf_event_paranoid.
enum obstacle perf_obstacle(int error, int paranoid);
