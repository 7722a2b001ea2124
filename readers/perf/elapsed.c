#include "readers/perf/elapsed.h"

enum {
	MOST_PIECES = 64
};

// A record may come out of order, so a difference of times may be negative.
static uint64_t time_since(const struct timeline *line, uint64_t time_ns)
{
	return time_ns > line->since_ns ? time_ns - line->since_ns : 0;
}

// The idle task is no thread, and -1 is one that is being torn down.
static bool is_followed(const struct thread *thread)
{
	return thread->tid > 0 && !thread->timeline.has_ended;
}

void elapsed_see(struct thread *thread, uint64_t time_ns)
{
	if (thread->timeline.state == STATE_NONE && is_followed(thread)) {
		thread->timeline.state = STATE_RUNNING;
		thread->timeline.since_ns = time_ns;
	}
}

uint64_t elapsed_cpu_ns(const struct thread *thread, uint64_t time_ns)
{
	const struct timeline *line = &thread->timeline;

	return line->cpu_ns +
	       (line->state == STATE_RUNNING ? time_since(line, time_ns) : 0);
}

static uint32_t context_of(struct elapsed *elapsed, struct thread *thread,
			   enum state state, enum unwind unwind)
{
	struct profile *prof = elapsed->tasks->prof;

	if (!elapsed->event)
		elapsed->event = profile_event(prof, span_of(EVENT_WALL),
					       span_of(UNIT_NS));

	struct context context = { .event = elapsed->event,
				   .run = elapsed->run,
				   .state = state,
				   .unwind = unwind };

	thread_identify(elapsed->tasks, thread, &context);
	return profile_context(prof, &context);
}

void elapsed_add_sample(struct elapsed *elapsed, struct thread *thread,
			const struct trace *trace, uint64_t time_ns,
			uint64_t length_ns)
{
	if (!length_ns || !thread->tid)
		return;
	sums_add(elapsed->sums, trace,
		 context_of(elapsed, thread, STATE_RUNNING, trace->unwind),
		 time_ns, length_ns);
	thread->timeline.charged_ns += length_ns;
}

// A measured span counts as the samples that the clock would have taken in it,
// so that it ranks among the others, and its share has no wider an interval.
static uint64_t ticks_in(const struct elapsed *elapsed, uint64_t length_ns)
{
	const uint64_t period_ns = elapsed->attrs->clock_period_ns ?: NS_PER_MS;

	return length_ns ? MAX(add_saturating(length_ns, period_ns / 2) /
				       period_ns,
			       1U)
			 : 0;
}

// Where the profile keeps times, a long span is cut at multiples of this.
static uint64_t piece_length(const struct profile *prof, uint64_t time_ns,
			     uint64_t length_ns)
{
	const uint64_t step_ns = prof->detail.time_step_ns;

	if (!step_ns || time_ns == TIME_UNKNOWN)
		return UINT64_MAX;
	return multiply_saturating(length_ns / MOST_PIECES / step_ns + 1,
				   step_ns);
}

void elapsed_add_span(struct elapsed *elapsed, struct thread *thread,
		      enum state state, const struct trace *trace,
		      uint64_t time_ns, uint64_t length_ns)
{
	if (!length_ns || !thread->tid)
		return;

	struct profile *prof = elapsed->tasks->prof;
	const uint64_t piece_ns = piece_length(prof, time_ns, length_ns);
	struct row row = { .time_ns = time_ns,
			   .stack = trace_stack(prof, trace),
			   .context = context_of(elapsed, thread, state,
						 trace->unwind) };

	for (uint64_t done_ns = 0; done_ns < length_ns;
	     done_ns += row.cost.weight) {
		const uint64_t room_ns =
			piece_ns == UINT64_MAX
				? piece_ns
				: piece_ns - row.time_ns % piece_ns;

		row.cost.weight = MIN(length_ns - done_ns, room_ns);
		row.cost.samples =
			ticks_in(elapsed, done_ns + row.cost.weight) -
			ticks_in(elapsed, done_ns);
		profile_add(prof, &row);
		row.time_ns += row.cost.weight;
	}
}

static void end_stretch(struct elapsed *elapsed, struct thread *thread,
			uint64_t time_ns)
{
	struct timeline *line = &thread->timeline;

	line->cpu_ns = elapsed_cpu_ns(thread, time_ns);
	if (line->state == STATE_NONE || line->state == STATE_RUNNING)
		return;
	// Off-CPU samples account for the same waits, and have stacks.
	if (!elapsed->attrs->has_off_cpu)
		elapsed_add_span(elapsed, thread, line->state, &line->wait,
				 line->since_ns, time_since(line, time_ns));
	line->wait = (struct trace){ 0 };
}

void elapsed_switch(struct elapsed *elapsed, struct thread *thread,
		    uint64_t time_ns, enum state state)
{
	struct timeline *line = &thread->timeline;

	if (!is_followed(thread))
		return;
	// Two switches one way mean that one between them was lost, and nothing
	// says how that stretch was spent.
	if ((line->state == STATE_RUNNING) != (state == STATE_RUNNING))
		end_stretch(elapsed, thread, time_ns);
	line->state = state;
	line->since_ns = time_ns;
}

void elapsed_end(struct elapsed *elapsed, struct thread *thread,
		 uint64_t time_ns)
{
	struct timeline *line = &thread->timeline;

	if (!is_followed(thread))
		return;
	end_stretch(elapsed, thread, time_ns);
	// It ran for longer than its samples say: in the kernel, for instance,
	// where only user code was sampled.
	if (line->cpu_ns > line->charged_ns)
		elapsed_add_span(elapsed, thread, STATE_RUNNING,
				 &(struct trace){ 0 }, TIME_UNKNOWN,
				 line->cpu_ns - line->charged_ns);
	elapsed->cpu_ns = add_saturating(elapsed->cpu_ns, line->cpu_ns);
	*line = (struct timeline){ .has_ended = true };
}
