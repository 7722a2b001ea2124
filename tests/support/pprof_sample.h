// A small pprof profile, for a test to change before it is packed.
#pragma once

#include "base/buffer.h"
#include "readers/pprof/profile.pb-c.h"

enum pprof_name {
	NAME_NONE,
	NAME_SAMPLES,
	NAME_COUNT,
	NAME_CPU,
	NAME_MICROSECONDS,
	NAME_MAIN,
	NAME_GRIND,
	NAME_STIR,
	NAME_PATH,
	NAME_THREAD,
	NAME_STATE,
	NAME_BLOCKED,
	PPROF_NAMES,
};

// Three samples of 10 ms in stir, inlined into grind, called by main.
struct pprof_sample {
	Pprof__Profile profile;
	Pprof__ValueType types[2], *type_list[2];
	Pprof__Sample sample, *sample_list[1];
	Pprof__Label labels[2], *label_list[2];
	Pprof__Mapping mapping, *mapping_list[1];
	Pprof__Location locations[2], *location_list[2];
	Pprof__Line lines[3], *line_list[3];
	Pprof__Function functions[3], *function_list[3];
	ProtobufCBinaryData names[PPROF_NAMES];
	uint64_t stack[2];
	int64_t values[2];
};

void pprof_sample_init(struct pprof_sample *s);
// Appends the message.
void pprof_sample_pack(const struct pprof_sample *s, struct buffer *bytes);
