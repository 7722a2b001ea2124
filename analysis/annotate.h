// Source text with the cost of each line, for the hottest functions.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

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
	LISTING_NO_FRAME,
	LISTING_STRIPPED,
	LISTING_NO_BINARY,
	// The input gave names alone, or the code is the kernel's or a JIT's.
	LISTING_NAMES_ONLY,
	// Instructions were asked for, and cannot be shown.
	LISTING_NO_CODE,
};

struct listing_line {
	// From 1; 0 stands for the samples whose line is unknown.
	uint32_t number;
	// Self cost; zero for a line that is only there as context.
	struct cost cost;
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
	// A frame in it, which gives the function and the file as recorded.
	uint32_t frame;
	// Of these lines, and of the whole function.
	struct cost cost, function_cost;
	enum listing_status status;
	// The file that was read, or null.
	const char *path;
	// What the reader should know of a missing, changed or ambiguous file,
	// and what to do, in whole sentences. Null if all is well.
	char *remark;
	// By number. Lines far from any sample are left out, so numbers jump.
	VEC(struct listing_line) lines;
};

void listing_clear(struct listing *listing);

static inline bool has_samples(const struct cost *cost)
{
	return cost->samples || cost->weight;
}

struct annotate_request {
	uint32_t event;
	// At most this many functions, each with at least this share.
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
	// The event's cost, and that of the functions left out.
	struct cost total, left_out;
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
				  const struct annotate_request *request);
void annotation_free(struct annotation *annotation);
DEFINE_AUTO(struct annotation, annotation_free)
