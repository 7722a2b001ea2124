// Source text with the cost of each line, for the hottest functions.
#pragma once

#include "analysis/query.h"

// Whether a listing has its text and, if not, why.
enum listing_status {
	LISTING_SHOWN,
	// Shown, but the file is newer than the binary or too short for it.
	LISTING_CHANGED,
	// From here on there is no text. These two still have line numbers.
	LISTING_MOVED,
	LISTING_NOT_TEXT,
	// These have one line, numbered 0.
	LISTING_NO_LINES,
	LISTING_STUB,
	// It stands for frames that were taken out, or never seen.
	LISTING_TAKEN_OUT,
	LISTING_NO_STACK,
	LISTING_STRIPPED,
	LISTING_NO_BINARY,
	// The input gave names alone.
	LISTING_NAMES_ONLY,
	// The code is the kernel's or a JIT's.
	LISTING_NO_FILE,
};

// A cost for each of the query's events.
struct costs {
	struct cost of[MOST_EVENTS];
};

static inline void costs_add(struct costs *sum, const struct costs *costs)
{
	for (size_t i = 0; i < MOST_EVENTS; i++)
		cost_add(&sum->of[i], &costs->of[i]);
}

static inline bool has_samples(const struct costs *costs)
{
	for (size_t i = 0; i < MOST_EVENTS; i++)
		if (costs->of[i].samples || costs->of[i].weight)
			return true;
	return false;
}

struct listing_line {
	// From 1; 0 stands for the samples whose line is unknown.
	uint32_t number;
	// Self cost; zero for a line that is only there as context.
	struct costs cost;
	// With tabs expanded and no line end. Null where there is no text. It
	// comes from a file, so it is escaped when printed.
	char *text;
	// Lines were left out before it.
	bool follows_gap;

	// In a listing of instructions: the line's file, and whether it is an
	// instruction, one that a jump leads to, and where.
	const char *file;
	bool is_instruction, is_target;
	uint64_t link_addr;
};

// A function's lines in one file. Code inlined from a header gets its own.
struct listing {
	// A frame in it, which gives the function and the file as recorded, and
	// a module that it lies in.
	uint32_t frame, module;
	// Of these lines, and of the whole function.
	struct costs cost, function_cost;
	enum listing_status status;
	// The file that was read, or null.
	const char *path;
	// How many lines that has, and the last with samples.
	size_t file_lines;
	uint32_t last_line;
	// Why instructions that were asked for cannot be shown, or null.
	char *no_code;
	// By number. Lines far from any sample are left out, so numbers jump.
	VEC(struct listing_line) lines;
};

void listing_clear(struct listing *listing);

struct annotate_request {
	// At most this many functions, each with this share of some event.
	size_t functions;
	double least_share;
	// The lines to show on each side of one that has samples.
	uint32_t context_lines;
	// If not null, only the functions for which this is true, by index.
	const bool *wanted;
};

struct annotation {
	// The hottest function's first, and of those the hottest file's.
	VEC(struct listing) listings;
	// The events' costs, and that of the functions left out.
	struct costs total, left_out;
	size_t functions_left_out;
	// Some listings are of instructions; some of their samples are those
	// of a histogram's bins.
	bool has_instructions, has_bins;
};

// A view, for the caller to free, in which each stack is cut at the innermost
// wanted function, so that its callees' cost falls on the line that calls them.
struct profile *annotate_charge_callees(const struct profile *base,
					const bool *wanted);

// The profile must be symbolized with lines, and its sources sought.
struct annotation *annotation_new(const struct profile *prof,
				  const struct query *query,
				  const struct annotate_request *request);
void annotation_free(struct annotation *annotation);
DEFINE_AUTO(struct annotation, annotation_free)
