// What the parts of the pprof reader share.
#pragma once

#include "model/profile.h"
#include "readers/pprof/records.h"

// One of a sample's values.
struct pprof_column {
	struct span name, unit;
	// What brings a time to nanoseconds; otherwise 1.
	uint64_t scale;
	bool has_negatives;
};

struct named_function {
	uint64_t id;

	// Not part of the key.
	str_id name, file, scope;
	int64_t start_line;
	// Its frame in the module where it was last met, which is mostly the
	// only one.
	uint32_t module;
	struct frame frame;
};

struct pprof_input {
	struct profile *prof;
	struct span bytes;
	uint32_t run;
	// What each mapped file is told about the profile; see struct module.
	uint64_t recorded_ns;
	str_id beside;
	// Whether any mapping has a path, and whether a function's lines may be
	// those of code that was inlined into it.
	bool has_paths, has_stray_lines;
	// They are also needed to drop frames.
	bool keeps_callers;
	// By position in the file.
	u32_vec strings;
	int64_t duration_ns, period, default_column, drop_frames, keep_frames;
	struct pprof_column period_type;
	VEC(struct pprof_column) columns;
	VEC(struct pprof_event) events;
	// By the file's ids.
	TABLE(struct pprof_mapping) mappings;
	TABLE(struct named_function) functions;
	TABLE(struct pprof_location) locations;
	// How many samples this pass has seen.
	size_t samples;
};

MUST_CHECK struct error *pprof_string_id(const struct pprof_input *in,
					 int64_t index, str_id *id_out);
MUST_CHECK struct error *pprof_string(const struct pprof_input *in,
				      int64_t index, struct span *text_out);

// Reads the columns, and makes events of them.
MUST_CHECK struct error *pprof_read_events(struct pprof_input *in);
// Adds a row for each event. `labels` has the sample's part of the context.
void pprof_add_values(const struct pprof_input *in, const int64_t *values,
		      const struct context *labels, uint32_t stack);

// Gives a scope to each function that shares its name with another.
void pprof_scope_namesakes(struct pprof_input *in);
// Reads the mappings, the functions and the locations.
MUST_CHECK struct error *pprof_read_code(struct pprof_input *in);
MUST_CHECK struct error *pprof_stack(const struct pprof_input *in,
				     const Pprof__Sample *sample,
				     uint32_t *stack_out);
