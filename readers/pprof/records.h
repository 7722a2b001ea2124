// Goes through a profile's outermost fields, and decodes one at a time. Decoded
// whole, a profile would take up to sixty times its size.
#pragma once

#include "base/cursor.h"
#include "readers/pprof/profile.pb-c.h"

// The fields of the message Profile that are read.
enum pprof_field {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE = 2,
	PPROF_MAPPING = 3,
	PPROF_LOCATION = 4,
	PPROF_FUNCTION = 5,
	PPROF_STRING = 6,
	PPROF_DROP_FRAMES = 7,
	PPROF_KEEP_FRAMES = 8,
	PPROF_DURATION_NS = 10,
	PPROF_PERIOD_TYPE = 11,
	PPROF_PERIOD = 12,
	PPROF_DEFAULT_SAMPLE_TYPE = 14,
};

struct pprof_record {
	uint64_t field;
	// An integer, or the bytes of a string or a message.
	uint64_t value;
	struct span bytes;
	// Null unless the field holds a message.
	const void *message;
};

typedef struct error *pprof_visitor(void *context,
				    const struct pprof_record *record);

// Calls `visit` on the records of each field whose bit is set, in the file's
// order. A record is good for that call only.
MUST_CHECK struct error *pprof_each_record(struct span profile, uint32_t fields,
					   pprof_visitor *visit, void *context);

// The format has no magic number, so a profile is told by its first fields.
bool pprof_recognises(struct span head);
