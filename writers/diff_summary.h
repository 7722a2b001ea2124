// What is said of a comparison beside its table or its picture.
#pragma once

#include "analysis/diff/diff.h"
#include "base/string_vec.h"

// Its text is not yet escaped, except as `put_name` has.
struct diff_summary {
	// What the sides are, and how the total moved.
	string_vec heading;
	// What was tested, and what could have been missed.
	string_vec notes;
	// The note on that, where nothing rose; else null.
	const char *missed;
	// For the end of a screen: how the total moved, and through what.
	string_vec conclusion;
	// What may be wrong with the inputs.
	string_vec warnings;
	// Why a gate would fail; empty if it would not.
	string_vec regressions;
};

void diff_summary_clear(struct diff_summary *summary);

struct diff_summary_request {
	// It has been ranked.
	const struct diff *diff;
	// A name for each of a side's repetitions.
	const text_vec *files[SIDE_COUNT];
	// The command that each side ran, if the two took turns; else null.
	const char *commands[SIDE_COUNT];
	// The first line at which their outputs differ, or zero.
	uint64_t differing_line;
	// The conclusion will be shown, so the rest need not say the same.
	bool is_concluded;
	// The least growth that is a regression.
	double threshold;
	// It stands beside a picture, which has none of the table's columns.
	bool is_for_picture;
	// Appends text that an input chose; buffer_puts leaves it as it is.
	void (*put_name)(struct buffer *out, const char *name);
};

struct diff_summary diff_summarize(const struct diff_summary_request *request);
