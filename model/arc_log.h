// Each run's arcs, kept beside a profile whose rows pool them.
//
// A thousand runs of one program have millions of arcs between them, but few
// distinct ones. Where they are only to be written out again, a log holds them
// in a fifth of the memory that rows would take. No view can select from it.
#pragma once

#include "model/profile.h"

struct logged_arc {
	uint32_t stack, context;
	uint64_t calls;
};

struct arc_log {
	VEC(struct logged_arc) arcs;
};

static inline void arc_log_clear(struct arc_log *log)
{
	vec_clear(&log->arcs);
}

// The context for the rows of a run's arcs. The result is that for the log, or
// zero if the profile has no log.
static inline uint32_t profile_arc_context(struct profile *prof, uint32_t event,
					   uint32_t run, uint32_t *logged_out)
{
	struct context context = { .event = event, .run = run, .arcs = true };

	*logged_out =
		prof->detail.arc_log ? profile_context(prof, &context) : 0;
	if (*logged_out || !prof->detail.runs_of_arcs)
		context.run = 0;
	return profile_context(prof, &context);
}

// Goes with adding the calls to a row.
static inline void profile_log_arc(struct profile *prof, uint32_t stack,
				   uint32_t logged_context, uint64_t calls)
{
	if (logged_context && calls)
		vec_push(&prof->detail.arc_log->arcs,
			 (struct logged_arc){ stack, logged_context, calls });
}

// Whether the log holds the row's calls, run by run.
static inline bool row_is_logged(const struct profile *prof,
				 const struct row *row)
{
	const struct context *context = row_context(prof, row);

	return prof->detail.arc_log && context->arcs && !context->run;
}
