// From two sets of profiles to a printed comparison: what `diff` and `compare`
// share.
#pragma once

#include "cli/command.h"
#include "cli/session.h"
#include "writers/diff_summary.h"
#include "writers/table/diff_table.h"

#define COMPARISON_SETS                                            \
	((READING_SETS & ~SET_BIT(SET_RUN)) | SET_BIT(SET_TABLE) | \
	 SET_BIT(SET_KEYS) | SET_BIT(SET_STREAM) | SET_BIT(SET_DIFF))

struct comparison {
	const struct options *opts;
	// The caller adds each side's profiles, one for each repetition, and
	// any programs. The paths are borrowed.
	text_vec inputs[SIDE_COUNT];
	// What each side ran, if the two took turns; else null.
	const char *commands[SIDE_COUNT];
	// As in struct rounds.
	uint64_t differing_line;
	// The command that reads their recordings again, or null.
	const char *again;

	struct table_request request;
	struct table_plan plan;
	// A share of the old total.
	double threshold;
	enum diff_figure measure;

	struct session sessions[SIDE_COUNT];
	struct groups groups[SIDE_COUNT];
	struct tally *tallies[SIDE_COUNT];
	struct diff *diff;
	// For a page: each side as --mine would leave it, unless that is asked
	// for or makes no difference.
	struct profile *own_code[SIDE_COUNT];
};

void comparison_clear(struct comparison *c);

// Checks the options, before any work is spent on inputs.
MUST_CHECK struct error *comparison_plan(struct comparison *c);
// Reads the inputs, which are not needed afterwards, and judges them.
MUST_CHECK struct error *comparison_judge(struct comparison *c);
// Prints the result, and sets the call's status.
void comparison_report(const struct comparison *c, struct invocation *call);

// These two serve any way to sum the loaded sides. The caller frees the result.
struct diff *comparison_diff(const struct comparison *c,
			     struct tally *const tallies[SIDE_COUNT]);
struct diff_summary
comparison_summary(const struct comparison *c, const struct diff *diff,
		   void (*put_name)(struct buffer *out, const char *name));
