// A profile's events: what each holds, which one to show, and its rate.
#pragma once

#include "model/profile.h"

struct event_summary {
	struct cost total;
	bool has_rows, is_clock;
	// Every occurrence was counted.
	bool is_exact;
	// Some rows do not say how many samples they stand for.
	bool uncounted;
	// Whether samples come with callers, and whether calls were counted.
	bool has_stacks, has_arcs;
	// Rows of calls state their inclusive weights, and no filter has taken
	// out what those hold.
	bool has_inclusive;
};

// Whether it was counted or timed, and so has weights and no samples to show.
static inline bool event_has_only_weights(const struct event_summary *event)
{
	return event->uncounted && (event->is_exact || event->has_inclusive);
}

// An array indexed by event, for the caller to free.
struct event_summary *events_summarize(const struct profile *prof);

// The weight of one of the event's samples, which divides every row's. Zero if
// samples differ, or are not counted.
uint64_t events_common_period(const struct profile *prof, uint32_t event,
			      const struct event_summary *summary);

// Whether a row is of an event. Every row is of event zero.
static inline bool row_is_of(const struct profile *prof, const struct row *row,
			     uint32_t event)
{
	return !event || row_context(prof, row)->event == event;
}

// The same, but not for an arc.
static inline bool row_is_sample_of(const struct profile *prof,
				    const struct row *row, uint32_t event)
{
	return row_is_of(prof, row, event) && !row_context(prof, row)->arcs;
}

// The same, but not for a row without weight, such as an arc.
static inline bool row_weighs_in(const struct profile *prof,
				 const struct row *row, uint32_t event)
{
	return row->cost.weight && row_is_of(prof, row, event);
}

// Rows whose event does not tell are running.
static inline enum state row_state(const struct profile *prof,
				   const struct row *row)
{
	return MAX(row_context(prof, row)->state, STATE_RUNNING);
}

// What one of perf's events counts, without its terms and modifiers: "cycles"
// for "cycles:u", "cycles/period=1000/u" and "cpu/cycles/u".
struct span event_counter(struct span name);

// The event of that name with the most samples. With a null name: `wall` if
// there is one, else an input's default, else the one with the most samples.
// Zero if there is none.
uint32_t events_choose(const struct profile *prof, const char *name);

// Gives what was filtered, missing or surplus to the event that takes its rows.
void events_move_accounts(struct profile *prof, uint32_t from_event,
			  uint32_t to_event);

// Makes each sample of EVENT_CPU and EVENT_SAMPLES a tick of EVENT_CPU that
// lasts 1/rate. False if there are no such samples, or their number is unknown.
bool events_set_rate(struct profile *prof, double rate_hz);

// A view that has forgotten all events but those, which end at a zero. The
// caller frees it.
struct profile *events_keep_only(const struct profile *base,
				 const uint32_t *events);
