// Reads a profile of any format into the model. Formats go by content.
#pragma once

#include "model/profile.h"
#include "model/unwinder.h"
#include "readers/source.h"

// What lasts from one input to the next. Set the public members; the rest
// start as zeros.
struct reading {
	struct profile *prof;
	// Either may be null. With no unwinder, copied stacks give only the
	// leaf.
	const struct unwinder *unwinder;
	const struct progress *progress;
	// 1 or 2 to read that count of folded stacks that have two, and refuse
	// any other input.
	unsigned which_count;

	// Left by the readers: patterns for analysis/drop_frames.h, or zeros.
	str_id drop_frames, keep_frames;

	struct gmon_memo *gmon_memo;
};

void reading_clear(struct reading *reading);
// Some profilers leave their own frames on top of every stack. If this is the
// name of one, it sets `drop_frames` to take them off.
void reading_drop_sampler(struct reading *reading, struct span name);

// Adds a file, standard input ("-") or a perf.data directory to the profile.
// The error names the file. After one, the profile is fit only to be freed.
MUST_CHECK struct error *read_path(struct reading *reading, const char *path);
// The same for each in turn, and faster.
MUST_CHECK struct error *read_paths(struct reading *reading,
				    const text_vec *paths);
MUST_CHECK struct error *read_source(struct reading *reading,
				     struct source *src);

// Whether a file begins as a profile that is read, or cannot be opened to tell.
bool reader_may_take(const char *path);

// What each format supplies.
struct reader {
	// A text format is offered the input after source_decode_text.
	bool is_text;
	// Whether an input that begins so is of this format. `head` is the
	// whole input or at least its first READER_HEAD_BYTES
	// (READER_TEXT_HEAD_BYTES for text), and may end anywhere.
	bool (*recognises)(struct span head);
	// Adds the input's runs and rows. Its errors give the place and the
	// cause, but not the file's name. The caller notes a cut gzip stream,
	// and fills in FACT_DIGEST and FACT_SAMPLES where the reader does not.
	struct error *(*read)(struct reading *reading, struct source *src);
	// What its runs declare; null if they come from other formats.
	const struct producer *producer;
	// For a format that other files can pass for: texts between bars, one
	// of which its head must hold if a search is to take it. Null for any
	// other.
	const char *signs;
};

// The producer of a format; null if there is none of that name.
const struct producer *producer_named(struct span format);

enum {
	READER_HEAD_BYTES = 4096,
	READER_TEXT_HEAD_BYTES = 1 << 20
};
