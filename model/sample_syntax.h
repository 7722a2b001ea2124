// What the sample format's reader and writer agree on.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

#define SAMPLES_SIGNATURE "profkit-samples"
#define SAMPLES_VERSION "3"

// New ones are only ever added at the end.
enum field {
	FIELD_SAMPLES,
	FIELD_WEIGHT,
	FIELD_CALLS,
	FIELD_EVENT,
	FIELD_STATE,
	FIELD_RUN,
	FIELD_THREAD,
	FIELD_TIME,
	FIELD_FUNCTION,
	// A row may leave out the rest.
	FIELD_MODULE,
	FIELD_LINE,
	FIELD_STACK,
	FIELD_ADDRESSES,
	FIELD_REASON,
	FIELD_UNWIND,
	FIELD_SYSCALL,
	FIELD_FRAMES,
	// From version 2.
	FIELD_LABELS,
	FIELD_SPAN,
	FIELD_SQUARES,
	// From version 3, and only in a row that has it.
	FIELD_LONGEST,
	FIELD_COUNT,
};

// The fields that many rows share: all but the costs, the time and the stack.
#define CONTEXT_FIELD_COUNT 8
extern const enum field context_fields[CONTEXT_FIELD_COUNT];

// The parts of an item of FIELD_FRAMES after its line number. An empty or
// missing one is the same as in the item before.
enum part {
	PART_FILE,
	PART_OBJECT,
	PART_MODULE,
	PART_SCOPE,
	PART_SYMBOL,
	PART_REASON,
	// From version 2.
	PART_OTHER_NAMES,
	// A sum of enum frame_mark.
	PART_MARKS,
	// From version 3.
	PART_KIND,
	PART_COUNT,
};

enum frame_mark {
	MARK_SKIPS_CALLER = 1,
	// From version 3.
	MARK_NEVER_JUMPS = 2,
};

// As an object: the frame's file. As an address: inlined into the frame before.
#define SAME_AS_FILE "="
#define INLINED "^"

// The sums of an `# event` line are these prefixes before each name of a cost.
enum event_sum {
	SUM_ROWS,
	SUM_FILTERED,
	SUM_MISSING,
	SUM_SURPLUS,
	SUM_UNDECIDED,
	SUM_COUNT,
};

extern const char *const sum_prefixes[SUM_COUNT];

static inline bool is_none(struct span field)
{
	return !field.len || span_is(field, "-");
}

// Appends a name as a field, or as a part of one that has these separators.
// Null and empty text are "-".
void syntax_escape(struct buffer *out, const char *text,
		   const char *separators);
// The name that a field stands for, which may lie in `scratch`. A % that starts
// no escape is itself.
struct span syntax_unescape(struct span field, struct buffer *scratch);
