// Why a thread that runs gets no samples from its timer. The library cannot
// say, since it may not be there, so this looks at the process from outside.
#pragma once

#include "model/obstacles.h"
#include "record/proc.h"
#include "record/timer/channel.h"

// How many seccomp filters a thread runs under.
uint64_t timer_count_filters(struct task_id id);
// OBSTACLE_NONE if there is no sign of a cause.
enum obstacle timer_diagnose(struct task_id id, const char *library,
			     struct channel *channel);
