// Doubt: weight that could belong to other rows, and the intervals that allow
// for it and for sampling error.
#pragma once

#include "analysis/events.h"
#include "analysis/statistics.h"

// Not even the frame's module is known, so it could be any function.
static inline bool frame_could_be_any(const struct frame *frame)
{
	return frame->reason == REASON_NO_STACK ||
	       frame->reason == REASON_NO_MAPPING;
}

// Whether a sample's own function could be any. One that waits is in a system
// call, and so in no function's own time. Where all frames are hidden, any
// function may lie beyond a cut.
static inline bool sample_is_unplaced(const struct frame *leaf,
				      const struct context *context)
{
	if (leaf->kind == FRAME_NOT_MINE || leaf->kind == FRAME_HIDDEN)
		return context->unwind >= UNWIND_CUT;
	return frame_could_be_any(leaf) && context->state != STATE_BLOCKED;
}

// Time that a recorder measured in the kernel, where it could take no samples.
static inline bool sample_is_bare_kernel(const struct frame *leaf,
					 const struct context *context)
{
	return leaf->kind == FRAME_KERNEL && context->state &&
	       context->unwind == UNWIND_NONE;
}

static inline bool row_is_unplaced(const struct profile *prof,
				   const struct row *row)
{
	return sample_is_unplaced(stack_frame(prof, row->stack),
				  row_context(prof, row));
}

static inline bool context_is_cut(const struct context *context)
{
	return context->unwind > UNWIND_WHOLE;
}

static inline bool sample_may_lack_callers(const struct frame *leaf,
					   const struct context *context)
{
	return context_is_cut(context) || leaf->reason == REASON_NO_STACK ||
	       sample_is_unplaced(leaf, context) ||
	       sample_is_bare_kernel(leaf, context);
}

static inline bool row_may_lack_callers(const struct profile *prof,
					const struct row *row)
{
	return sample_may_lack_callers(stack_frame(prof, row->stack),
				       row_context(prof, row));
}

// What a row of any answer has of an event.
struct amount {
	const struct event_summary *whole;
	struct cost cost;
	// The weight that is the row's beyond doubt, and the most that could
	// be.
	uint64_t sure, possible;
};

// Both give a 95% interval, or false if the samples are not counted. `left_out`
// is the share of the run that is in no row.
bool amount_interval(const struct amount *amount, double left_out,
		     struct interval *interval_out);
// Of the first weight over the second. Its high end may be infinite.
bool ratio_interval(const struct amount *over, const struct amount *under,
		    double left_out, struct interval *interval_out);
