// How far a profile's numbers can be trusted. Rules are functions of the model.
#pragma once

#include "core/profile.h"

// What the user knows of the run; zero where nothing was said.
struct run_times {
	uint64_t wall_ns, cpu_ns, threads;
};
