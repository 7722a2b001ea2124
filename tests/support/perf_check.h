// Assertions on a profile that was read from perf.data and has no names yet.
#pragma once

#include "tests/support/perf_data.h"
#include "tests/support/rows.h"

// Declares `data`, a recording of one event.
#define RECORDING(...)                                         \
	SCOPED(perf_data_clear) struct perf_data data = { 0 }; \
	perf_event(&data, (struct perf_event){ __VA_ARGS__ })
// Declares `prof`, its profile.
#define READ_RECORDING()   \
	AUTO(profile_free) \
	struct profile *prof = profile_of_recording(&data)

// It keeps every address, so a test need not map its code.
struct profile *profile_of_recording(struct perf_data *data);

// An event's stacks in order of first appearance, each as "prog+1f;prog+20=3"
// with its weight, then "/STATE" and "/UNWIND" where those tell anything.
void assert_stacks(const struct profile *prof, const char *event,
		   const char *expected);
// The module of a row's leaf.
const struct module *leaf_module(const struct profile *prof, size_t row);
