// Rows that cover a stretch of time, as a long wait does. Such a row's cost is
// spread evenly over its context's `span_ns`, from the row's time on. Its time
// and its span are multiples of the profile's time step.
#pragma once

#include "model/profile.h"

static inline uint64_t row_span_ns(const struct profile *prof,
				   const struct row *row)
{
	return row_context(prof, row)->span_ns;
}

// As profile_add, for a cost that is spread over that span; the context's own
// is disregarded. What lies in part of a time step becomes a row with no span.
void profile_add_span(struct profile *prof, const struct row *row,
		      uint64_t span_ns);

// The part of a row's cost that falls between two times. The parts of adjacent
// ranges add up exactly. A row with no span is all in or all out.
struct cost row_cost_between(const struct profile *prof, const struct row *row,
			     uint64_t from_ns, uint64_t until_ns);
// Adds that part of a row to the profile, and returns its cost.
struct cost profile_add_between(struct profile *prof, const struct row *row,
				uint64_t from_ns, uint64_t until_ns);

// Calls `visit` with the part of a row in each step of time that it touches.
// A part has its step's start as its time, and its context has no span.
void row_divide(struct profile *prof, const struct row *row, uint64_t step_ns,
		void (*visit)(void *context, const struct row *part),
		void *context);
// False if dividing the rows by that step would make too many parts.
bool spans_can_divide(const struct profile *prof, uint64_t step_ns);

// A stream's timestamps were rounded when it was written, which can be seen
// only in what they have in common. Zero if they tell nothing.
uint64_t profile_own_time_step(const struct profile *prof);

// Joins the pieces of each unbroken stretch of elapsed time into one row.
void profile_join_spans(struct profile *prof);
