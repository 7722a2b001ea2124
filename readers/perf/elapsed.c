#include "readers/perf/elapsed.h"

#include "model/spans.h"

// The idle task is no thread, and -1 is one that is being torn down.
static bool is_followed(const struct perf_thread *thread)
{
	return thread->tid > 0 && !thread->time.has_ended;
}

void elapsed_see(struct perf_thread *thread, uint64_t time_ns)
{
	if (thread->time.line.state == STATE_NONE && is_followed(thread))
		thread->time.line = (struct timeline){ STATE_RUNNING, time_ns };
}

uint64_t elapsed_cpu_ns(const struct perf_thread *thread, uint64_t time_ns)
{
	const struct timeline *line = &thread->time.line;

	return thread->time.cpu_ns +
	       (line->state == STATE_RUNNING
			? timeline_pending_ns(line, time_ns)
			: 0);
}

static uint32_t context_of(struct elapsed *elapsed, struct perf_thread *thread,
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

void elapsed_add_sample(struct elapsed *elapsed, struct perf_thread *thread,
			const struct sample_stack *trace, uint64_t time_ns,
			uint64_t length_ns)
{
	if (!length_ns || !thread->tid)
		return;
	sums_add(elapsed->sums, trace,
		 context_of(elapsed, thread, STATE_RUNNING, trace->unwind),
		 time_ns, length_ns);
	thread->time.charged_ns += length_ns;
}

// A measured span counts as the samples that the clock would have taken in it,
// so that it ranks among the others, and its share has no wider an interval.
static uint64_t ticks_in(const struct elapsed *elapsed, uint64_t length_ns)
{
	const uint64_t period_ns = elapsed->attrs->clock_period_ns ?: NS_PER_MS;

	return MAX(add_saturating(length_ns, period_ns / 2) / period_ns, 1U);
}

void elapsed_add_span(struct elapsed *elapsed, struct perf_thread *thread,
		      enum state state, const struct sample_stack *trace,
		      uint64_t time_ns, uint64_t length_ns)
{
	if (!length_ns || !thread->tid)
		return;

	struct profile *prof = elapsed->tasks->prof;
	const struct row row = {
		.time_ns = time_ns,
		.stack = trace_stack(prof, trace),
		.context = context_of(elapsed, thread, state, trace->unwind),
		.cost = { .samples = ticks_in(elapsed, length_ns),
			  .weight = length_ns }
	};

	profile_add_span(prof, &row, length_ns);
}

// Assigns the time since the thread's last switch.
static void end_state(struct elapsed *elapsed, struct perf_thread *thread,
		      uint64_t time_ns)
{
	struct thread_elapsed *time = &thread->time;
	struct deferred_wait wait = { .cookie = time->wait_cookie,
				      .start_ns = time->line.since_ns,
				      .state = time->line.state };

	wait.length_ns = timeline_advance(&time->line, time_ns);
	if (wait.state == STATE_RUNNING)
		time->cpu_ns += wait.length_ns;
	// Off-CPU samples account for the same waits, and have stacks.
	if (wait.state == STATE_NONE || wait.state == STATE_RUNNING ||
	    elapsed->attrs->has_off_cpu)
		return;
	if (wait.cookie)
		vec_push(&thread->deferred_waits, wait);
	else
		elapsed_add_span(elapsed, thread, wait.state, &time->wait,
				 wait.start_ns, wait.length_ns);
	time->wait = (struct sample_stack){ 0 };
	time->wait_cookie = 0;
}

void elapsed_place_waits(struct elapsed *elapsed, struct perf_thread *thread,
			 uint64_t cookie, const struct sample_stack *trace)
{
	const struct sample_stack unknown = { 0 };

	vec_each (wait, &thread->deferred_waits)
		elapsed_add_span(elapsed, thread, wait->state,
				 wait->cookie == cookie ? trace : &unknown,
				 wait->start_ns, wait->length_ns);
	vec_clear(&thread->deferred_waits);
	if (thread->time.wait_cookie)
		thread->time.wait =
			thread->time.wait_cookie == cookie ? *trace : unknown;
	thread->time.wait_cookie = 0;
}

void elapsed_switch(struct elapsed *elapsed, struct perf_thread *thread,
		    uint64_t time_ns, enum state state)
{
	struct timeline *line = &thread->time.line;

	if (!is_followed(thread))
		return;
	// Two switches one way mean that one between them was lost, and nothing
	// says how that stretch was spent.
	if ((line->state == STATE_RUNNING) != (state == STATE_RUNNING))
		end_state(elapsed, thread, time_ns);
	*line = (struct timeline){ state, time_ns };
}

void elapsed_end(struct elapsed *elapsed, struct perf_thread *thread,
		 uint64_t time_ns)
{
	struct thread_elapsed *time = &thread->time;

	if (!is_followed(thread))
		return;
	end_state(elapsed, thread, time_ns);
	// It ran for longer than its samples say: in the kernel, for instance,
	// where only user code was sampled.
	if (time->cpu_ns > time->charged_ns)
		elapsed_add_span(elapsed, thread, STATE_RUNNING,
				 &(struct sample_stack){ 0 }, TIME_UNKNOWN,
				 time->cpu_ns - time->charged_ns);
	elapsed->cpu_ns = add_saturating(elapsed->cpu_ns, time->cpu_ns);
	*time = (struct thread_elapsed){ .has_ended = true };
}
