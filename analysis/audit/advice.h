// Fixes that depend on how, and on what system, a profile was made.
#pragma once

#include "analysis/audit/rules.h"

// Whether its owner can be expected to have `profkit record` and perf.
bool survey_is_from_linux(const struct survey *survey);
// Whether perf recorded it, whatever became of the file afterwards.
bool survey_is_from_perf(const struct survey *survey);

// Each ends a fix with `words`, which have no full stop, and a way to do that.

// With a profiler that sees stacks, libraries and waiting.
void advise_recording(const struct survey *survey, struct finding *found,
		      const char *words);
// With the profile's own recorder, at another rate.
void advise_rate(const struct survey *survey, struct finding *found,
		 const char *words, double rate_hz);

// The whole fix for a module whose binary, or whose names, are not at hand.
void advise_on_binary(const struct survey *survey, struct finding *found,
		      const struct module *module);
// The build id of a module, or of the binary used for it. It may be empty.
const char *module_known_id(const struct survey *survey,
			    const struct module *module);
// For names that another tool left out of its file.
void advise_on_writer(struct finding *found);
// How to turn a hardware trace into samples.
void advise_on_trace(const struct survey *survey, struct finding *found);
