// What each export format supplies, and what it is given. cli/commands/export.c
// lists them.
#pragma once

#include <stdio.h>

#include "analysis/events.h"
#include "analysis/query.h"
#include "base/remarks.h"
#include "model/tail_call.h"
#include "writers/audit/verdict.h"

// The paths of the source files that a page quotes, and of those that it would
// have, had they been proved.
struct export_excerpts {
	TABLE(str_id) shown, withheld;
};

struct export_job {
	const struct profile *prof;
	// The event that is exported; zero if the profile has none. A page also
	// shows those that follow it, up to a zero.
	union {
		uint32_t event;
		uint32_t shown[MOST_EVENTS + 1];
	};
	// Its ratio is the second event's weight over the first's.
	bool ratio_is_turned;
	// The main program's path, or null.
	const char *program;
	// The paths of the profiles and the programs. Borrowed.
	text_vec inputs;
	// How long the runs took, where the profile is not to be asked.
	uint64_t wall_ns;
	// Null unless the format shows it.
	const struct audit *audit;
	// Empty unless the format is explored.
	tail_call_table tail_calls;
	// As the user asked, or zero.
	uint64_t time_step_ns;
	// Stacks have been turned round or, if the format is explored, are to
	// be shown so at first.
	bool is_inverted;
	// The user asked for inlined functions as frames, as tables need too.
	bool wants_inlined;
	// How many frames at the start of each stack are keys' values.
	size_t roots;
	const struct remarks *remarks;
	FILE *out;
	// For the format to fill.
	struct export_excerpts *excerpts;
	// What its `prepare` returned.
	void *prepared;

	// The rest is left by export_job_prepare.
	struct event_summary *events;
	struct cost total;
	bool has_stacks, has_arcs;
	// Some rows do not say how many samples they stand for.
	bool uncounted;
	// From events_common_period.
	uint64_t period;
};

// What an export may tell of the machine, besides the names of its code.
enum export_content {
	HOLDS_PATHS = 1 << 0,
	HOLDS_THREADS = 1 << 1,
	HOLDS_WAITS = 1 << 2,
	HOLDS_COMMANDS = 1 << 3,
	HOLDS_LABELS = 1 << 4,
};

struct export_format {
	const char *name;
	// A sum of enum export_content.
	unsigned holds;
	// What it shows besides stacks.
	struct query query;
	// Whether it has a place for calls that were counted without stacks,
	// whether it has one for time, and whether waits are its last frames.
	bool arcs, has_time, wait_frames;
	// It is made of stacks, which may be inverted and given roots.
	bool reshapes;
	// Its reader chooses what to see, so it always needs the timestamps.
	bool is_explored;
	bool is_binary;
	// It may be null. It does what needs no audit, while that is made.
	// `write` always follows, and frees the result.
	void *(*prepare)(const struct export_job *job);
	struct error *(*write)(const struct export_job *job);
};

extern const struct export_format folded_format, pprof_format,
	speedscope_format, callgrind_format, dot_format, gprof_format,
	svg_format, html_format;

// Returns the job's `events`, for the caller to free.
struct event_summary *export_job_prepare(struct export_job *job);

// Once it is written to a file, says what its recipient will learn. The path
// may be null.
void export_remark_on_contents(const struct export_job *job,
			       const struct export_format *format,
			       const char *path);

// Samples were taken out, by this command or by one before it.
static inline bool export_is_part(const struct export_job *job)
{
	return job->prof->events.at[job->event].filtered.weight > 0;
}

// These are as the input gave them, so they need escaping.
const char *export_event_name(const struct export_job *job);
const char *export_unit(const struct export_job *job);
// What a weight counts: the unit, or the event where that is a mere count.
const char *export_noun(const struct export_job *job);
// Appends the main program's name, or else that of the first input, and which
// part of the profile this is, escaped.
void export_put_title(struct buffer *out, const struct export_job *job);
// Appends "1.25 s" for a clock, else "1250 cycles", escaped.
void export_put_amount(struct buffer *out, const struct export_job *job,
		       uint64_t weight);
// A weight as a percentage of the event's.
double export_percent(const struct export_job *job, uint64_t weight);

// "[blocked]" or "[runnable]", the frame that stands for waiting where a format
// has no place for a state. Null for any other state.
const char *export_waiting_frame(enum state state);
