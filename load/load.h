// The one way from paths to a profile with names.
#pragma once

#include "analysis/query.h"
#include "readers/times.h"
#include "symbolize/symbolizer.h"

// All that it points to is borrowed for the life of the loaded profile.
struct load_request {
	// Files, perf.data folders or "-", which are summed.
	text_vec paths;
	struct query query;
	struct symbolizer_options symbols;
	// The events that the user named.
	text_vec events;
	// The real rate of the clock's ticks, or zero to believe the input.
	double rate_hz;
	// As in struct reading.
	unsigned which_count;

	// May be null.
	const struct progress *progress;
	// May be null. Told, with the progress's context, of work that is not
	// reading.
	void (*begin_stage)(void *context, const char *stage);
	// May be null. Adds what the caller knows to the profile, once it has
	// been read and before its binaries are sought.
	void (*amend)(struct profile *prof, const void *context);
	const void *amend_context;
};

// All zeros is an empty one.
struct loaded {
	// It does not change; model/view.h has the ways to another.
	const struct profile *prof;
	// It has the profile's binaries open.
	struct symbolizer *sym;
	// It had ticks for the request's rate to correct.
	bool took_rate;
};

void loaded_clear(struct loaded *loaded);

// The caller clears the result even after an error. With no paths, it checks
// the other files that the request names.
MUST_CHECK struct error *load(const struct load_request *request,
			      struct loaded *loaded_out);

// Reads a file of what `time` printed. A null path gives none.
MUST_CHECK struct error *load_timings(const char *path,
				      struct timings *timings_out);
