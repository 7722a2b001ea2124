#include "readers/perf/elapsed.h"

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

void elapsed_charge(struct elapsed *elapsed, struct thread *thread,
		    enum state state, struct trace trace, uint64_t time_ns,
		    uint64_t length_ns)
{
	struct profile *prof = elapsed->tasks->prof;

	if (!length_ns || !thread->tid)
		return;
	if (!elapsed->event)
		elapsed->event = profile_event(prof, span_of(EVENT_WALL),
					       span_of(UNIT_NS));

	const struct context context = { .event = elapsed->event,
					 .run = elapsed->run,
					 .thread = thread_label(elapsed->tasks,
								thread),
					 .state = state,
					 .unwind = trace.unwind };

	sums_add(elapsed->sums, &trace, profile_context(prof, &context),
		 time_ns, length_ns);
	if (state == STATE_RUNNING)
		thread->timeline.charged_ns += length_ns;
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
		elapsed_charge(elapsed, thread, line->state, line->wait,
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
		elapsed_charge(elapsed, thread, STATE_RUNNING,
			       (struct trace){ 0 }, time_ns,
			       line->cpu_ns - line->charged_ns);
	elapsed->cpu_ns = add_saturating(elapsed->cpu_ns, line->cpu_ns);
	*line = (struct timeline){ .has_ended = true };
}
