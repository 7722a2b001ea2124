// Applies a sampler's events to the threads.
#include <unistd.h>

#include "record/tracker.h"

// The most time between the records of a switch's two threads.
#define ONE_SWITCH_NS 20000

static void on_fork(struct tracker *tracker, const struct live_event *event)
{
	const struct live_thread *parent =
		tracker_thread(tracker, event->parent.tid);

	if (parent && !tracker_thread(tracker, event->id.tid))
		tracker_fork(tracker, parent, event->id, event->time_ns);
}

static void on_thread_exit(struct tracker *tracker, struct live_thread *thread,
			   uint64_t time_ns)
{
	struct live_thread *creator = tracker_thread(tracker, thread->creator);
	struct task_status status;

	// Only now, since it may make switches between its new threads slower.
	if (tracker->perf && creator && !creator->clock_fd)
		creator->clock_fd = perf_keep_own_clock(creator->id.tid);
	// The kernel also drops the events when a set-user-ID program starts.
	if (thread->id.tid == thread->id.pid && thread->process->listed == 1 &&
	    proc_status(thread->id, &status))
		account_lose_switches(&thread->account, time_ns);
	else
		tracker_end_thread(tracker, thread, time_ns, time_ns);
}

static void on_exec(struct tracker *tracker, struct live_thread *thread,
		    const struct live_event *event)
{
	if (!thread->out_of_date)
		account_seen_running(&thread->account, event->time_ns);
	// A thread that is not the first takes the first one's id as it execs.
	for (size_t i = 0;
	     thread->process->threads > 1 && i < tracker->threads.len; i++) {
		struct live_thread *other = tracker->threads.at[i];

		if (other != thread && other->process == thread->process)
			tracker_end_thread(tracker, other, event->time_ns,
					   event->time_ns);
	}
	address_space_clear(&thread->process->space);
	tracker_exec(tracker, thread, event->name, event->time_ns);
}

static struct observation observe_sample(struct tracker *tracker,
					 struct live_thread *thread,
					 const struct live_event *event)
{
	const struct live_sample *sample = &event->sample;
	const uint64_t pc = sample->request.pc;

	// In the midst of an exec, the registers are still the old program's.
	if (!pc || (sample->in_kernel && !tracker->timer &&
		    !address_space_find(&thread->process->space, pc)))
		return (struct observation){ 0 };

	struct unwind_request request = sample->request;
	uint64_t *sps = thread->recent_sps;

	memmove(sps + 1, sps, (RECENT_SAMPLES - 1) * sizeof(*sps));
	sps[0] = request.registers[host.sp];
	for (size_t i = 0; i < RECENT_SAMPLES; i++)
		request.recent_sp = MAX(request.recent_sp, sps[i]);

	struct unwound_stack found =
		tracker_unwind(tracker, thread, request, event->time_ns);

	// What was read after the sample had been taken is certain only if it
	// was there before, too.
	if (found.read_later && found.read_later != thread->read_later &&
	    found.unwind < UNWIND_CUT)
		found.unwind = UNWIND_GUESSED;
	thread->read_later = found.read_later;
	return (struct observation){ .stack = found.stack,
				     .unwind = found.unwind };
}

static void on_sample(struct tracker *tracker, struct live_thread *thread,
		      const struct live_event *event)
{
	const struct live_sample *sample = &event->sample;

	// A timer's first sample comes at a tick, and so at no fixed age.
	if (thread->is_newborn && !tracker->timer)
		fact_add(tracker_facts(tracker), FACT_SAMPLED_BIRTHS, 1);
	thread->is_newborn = false;
	if (sample->image != thread->process->image)
		thread->process->maps_read_ns = 0;
	thread->process->image = sample->image;
	thread->account.unsampled =
		sample->is_user_only ? OBSTACLE_IO_URING : OBSTACLE_NONE;
	thread->diagnosis_due_ns =
		sample->cpu_ns + DIAGNOSIS_PERIODS * tracker->run.period_ns;

	const struct observation seen = observe_sample(tracker, thread, event);

	if (sample->held_lock && seen.stack)
		run_account_critical_stack(&tracker->run, sample->held_lock,
					   seen.stack);
	if (tracker->run.sampling == SAMPLING_TIMER)
		account_timer_sample(&thread->account, event->time_ns,
				     sample->cpu_ns, seen, sample->in_kernel);
	else
		account_perf_sample(&thread->account, event->time_ns, seen,
				    sample->in_kernel);
}

// Any kind of perf record may have been lost, so /proc takes over each thread
// until its records come again.
static void on_loss(struct tracker *tracker, const struct live_event *event)
{
	if (event->lost)
		fact_add(tracker_facts(tracker), FACT_LOST, event->lost);
	if (tracker->run.sampling == SAMPLING_TIMER)
		return;
	vec_each (each, &tracker->threads) {
		struct live_thread *thread = *each;

		if (thread->ended)
			continue;
		account_lose_switches(&thread->account, event->time_ns);
		thread->out_of_date = true;
		if (thread->id.tid == thread->id.pid)
			live_code_read_maps(&tracker->code,
					    &thread->process->space,
					    thread->id);
	}
}

// Whether it last waited for something that another thread does in a system
// call.
static bool is_woken_by_a_call(const struct live_thread *thread)
{
	const enum wait_kind kind = thread->target.kind;

	return kind == WAIT_LOCK || kind == WAIT_CONDITION ||
	       kind == WAIT_PIPE || kind == WAIT_PEER || kind == WAIT_CLIENT;
}

// A thread is mostly preempted wherever it happens to be. But one that wakes
// another often loses its CPU to it at once, in that very call.
static void on_switch(struct tracker *tracker, struct live_thread *thread,
		      const struct live_event *event)
{
	struct live_thread *last = tracker_thread(tracker, tracker->preempted);
	const bool wakes = thread->account.line.state == STATE_BLOCKED;

	if (wakes && is_woken_by_a_call(thread) && last &&
	    last->account.line.state == STATE_RUNNABLE &&
	    event->time_ns < last->account.line.since_ns + ONE_SWITCH_NS)
		last->account.has_yielded = true;
	if (event->state == STATE_RUNNABLE)
		tracker->preempted = thread->id.tid;
	thread->woken |= wakes;
	account_switch(&thread->account, event->time_ns, event->state);
}

static void on_thread_event(struct tracker *tracker, struct live_thread *thread,
			    const struct live_event *event)
{
	if (thread->out_of_date &&
	    (event->kind == LIVE_SAMPLE || event->kind == LIVE_SWITCH))
		return;
	switch (event->kind) {
	case LIVE_SAMPLE:
		on_sample(tracker, thread, event);
		break;
	case LIVE_SWITCH:
		on_switch(tracker, thread, event);
		break;
	case LIVE_EXIT:
		on_thread_exit(tracker, thread, event->time_ns);
		break;
	case LIVE_EXEC:
		on_exec(tracker, thread, event);
		break;
	case LIVE_RENAME:
		tracker_rename(tracker, thread, event->name);
		break;
	case LIVE_MAP:
		live_code_map(&tracker->code, &thread->process->space,
			      thread->id, &event->map);
		break;
	default:
		break;
	}
}

// A timer's sample bears the ids of the process's own PID namespace, which may
// be a stranger's in ours.
static bool is_descendant(const struct tracker *tracker, struct task_id id)
{
	struct task_status status;

	return tracker_process(tracker, id.pid) ||
	       (proc_status(id, &status) &&
		(status.parent == getpid() ||
		 tracker_process(tracker, status.parent)));
}

void tracker_apply(struct tracker *tracker, const struct live_event *event)
{
	if (event->kind == LIVE_LOSS) {
		on_loss(tracker, event);
	} else if (event->kind == LIVE_THROTTLE) {
		fact_add(tracker_facts(tracker), FACT_THROTTLES, 1);
	} else if (event->kind == LIVE_FORK) {
		on_fork(tracker, event);
	} else {
		struct live_thread *thread =
			tracker_thread(tracker, event->id.tid);

		if (!thread && event->kind != LIVE_EXIT &&
		    (!tracker->timer || is_descendant(tracker, event->id)))
			thread = tracker_adopt_thread(tracker, event->id);
		if (!thread && tracker->timer && event->kind == LIVE_SAMPLE)
			thread = tracker_adopt_departed(tracker, event);
		if (thread)
			on_thread_event(tracker, thread, event);
	}
}

static void apply(void *tracker, const struct live_event *event)
{
	tracker_apply(tracker, event);
}

void tracker_catch_up(struct tracker *tracker, uint64_t until_ns)
{
	tracker->current_ns = until_ns;
	if (tracker->perf)
		perf_sampler_drain(tracker->perf, until_ns, apply, tracker);
	if (tracker->timer)
		timer_sampler_drain(tracker->timer, apply, tracker);
}
