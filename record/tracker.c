#include "record/tracker.h"

#include "model/labels.h"

// The pointer is good until the next call.
static struct task_entry *entry_of(struct tracker *tracker, pid_t id)
{
	const struct task_entry key = { .id = id };

	return table_entry_before(&tracker->by_id, &key, thread);
}

void tracker_rename(struct tracker *tracker, struct thread *thread,
		    struct span name)
{
	struct profile *prof = tracker->books.prof;

	thread->ledger.thread = profile_thread(prof, name, thread->id.tid);
	if (thread->id.tid == thread->id.pid || !thread->process->name)
		thread->process->name =
			profile_thread(prof, name, thread->id.pid);
	thread->ledger.labels =
		label_set_with(prof, thread->ledger.labels, LABEL_PROCESS,
			       thread->process->name);
}

static struct thread *add_thread(struct tracker *tracker, struct task_id id,
				 uint64_t time_ns, bool is_new)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));
	struct task_entry *leader = entry_of(tracker, id.pid);

	if (!leader->process)
		leader->process = xcalloc(1, sizeof(*leader->process));
	thread->id = id;
	thread->process = leader->process;
	thread->process->threads++;
	thread->looked_ns = time_ns;
	thread->is_newborn = is_new;
	ledger_init(&thread->ledger, &tracker->books, time_ns, is_new);
	entry_of(tracker, id.tid)->thread = thread;
	vec_push(&tracker->threads, thread);
	tracker->threads_seen++;
	return thread;
}

void tracker_end_thread(struct tracker *tracker, struct thread *thread,
			uint64_t time_ns)
{
	if (thread->ended)
		return;
	thread->ended = true;
	ledger_close(&thread->ledger, time_ns);
	entry_of(tracker, thread->id.tid)->thread = NULL;
	tracker->last_end_ns = MAX(tracker->last_end_ns, time_ns);
}

static void free_thread(struct tracker *tracker, struct thread *thread)
{
	struct process *process = thread->process;

	if (!--process->threads) {
		entry_of(tracker, thread->id.pid)->process = NULL;
		address_space_clear(&process->space);
		free(process);
	}
	ledger_clear(&thread->ledger);
	free(thread);
}

void tracker_sweep(struct tracker *tracker)
{
	size_t kept = 0;

	vec_each (thread, &tracker->threads) {
		if ((*thread)->ended)
			free_thread(tracker, *thread);
		else
			tracker->threads.at[kept++] = *thread;
	}
	tracker->threads.len = kept;
}

bool tracker_has_process(struct tracker *tracker, pid_t pid)
{
	return entry_of(tracker, pid)->process != NULL;
}

void tracker_clear(struct tracker *tracker)
{
	vec_each (thread, &tracker->threads)
		free_thread(tracker, *thread);
	vec_clear(&tracker->threads);
	table_clear(&tracker->by_id);
	buffer_clear(&tracker->stack_copy);
	code_clear(&tracker->code);
	events_free(TAKE(tracker->events));
}

// Null if the thread is gone.
static struct thread *adopt_thread(struct tracker *tracker, struct task_id id)
{
	struct thread *thread = entry_of(tracker, id.tid)->thread;
	struct task_status status;
	struct schedstat counters = { 0 };

	if (thread || !proc_status(id, &status))
		return thread;
	proc_schedstat(id, &counters);

	// One that has appeared during the run is at least as old as its
	// totals say.
	const uint64_t now_ns = monotonic_ns();
	const uint64_t age_ns = counters.run_ns + counters.delay_ns;
	const bool is_new =
		tracker->round && age_ns <= now_ns - tracker->start_ns;

	thread = add_thread(tracker, id, is_new ? now_ns - age_ns : now_ns,
			    is_new);
	if (!is_new)
		ledger_count(&thread->ledger, now_ns, &counters, false);
	tracker_rename(tracker, thread, span_of(status.name));
	if (!thread->process->space.mappings.len)
		code_read_maps(&tracker->code, &thread->process->space, id);
	return thread;
}

// Adopts the processes' new threads, and adds their children to the list.
static void adopt_all(struct tracker *tracker, u32_vec *pids)
{
	AUTO_VEC u32_vec tids = { 0 };

	for (size_t i = 0; i < pids->len; i++) {
		const pid_t pid = (pid_t)pids->at[i];

		tids.len = 0;
		proc_threads(pid, &tids);
		vec_each (tid, &tids) {
			const struct task_id id = { pid, (pid_t)*tid };

			if (!entry_of(tracker, id.tid)->thread &&
			    adopt_thread(tracker, id))
				proc_children(id, pids);
		}
	}
}

void tracker_adopt(struct tracker *tracker, pid_t pid)
{
	AUTO_VEC u32_vec pids = { 0 };

	vec_push(&pids, (uint32_t)pid);
	adopt_all(tracker, &pids);
}

void tracker_adopt_kin(struct tracker *tracker, const struct thread *thread)
{
	AUTO_VEC u32_vec children = { 0 };

	proc_children(thread->id, &children);
	vec_each (pid, &children) {
		if (!entry_of(tracker, (pid_t)*pid)->process)
			tracker_adopt(tracker, (pid_t)*pid);
	}
	if (thread->process->listed_round != tracker->round) {
		thread->process->listed_round = tracker->round;
		tracker_adopt(tracker, thread->id.pid);
	}
}

static void on_fork(struct tracker *tracker, const struct notice *notice)
{
	const struct thread *parent =
		entry_of(tracker, notice->parent.tid)->thread;

	if (!parent || entry_of(tracker, notice->id.tid)->thread)
		return;

	struct thread *thread =
		add_thread(tracker, notice->id, notice->time_ns, true);

	tracker_rename(tracker, thread,
		       profile_thread_name(tracker->books.prof,
					   parent->ledger.thread));
	ledger_switch(&thread->ledger, notice->time_ns, STATE_RUNNABLE);
	if (thread->process != parent->process)
		address_space_copy(&thread->process->space,
				   &parent->process->space);
}

static void on_exit_notice(struct tracker *tracker, struct thread *thread,
			   uint64_t time_ns)
{
	struct task_status status;

	// The kernel also drops the events when a set-user-ID program starts.
	if (thread->id.tid == thread->id.pid && thread->process->threads == 1 &&
	    proc_status(thread->id, &status))
		ledger_lose_switches(&thread->ledger, time_ns);
	else
		tracker_end_thread(tracker, thread, time_ns);
}

static void on_exec(struct tracker *tracker, struct thread *thread,
		    const struct notice *notice)
{
	// A thread that is not the first takes the first one's id as it execs.
	for (size_t i = 0;
	     thread->process->threads > 1 && i < tracker->threads.len; i++) {
		struct thread *other = tracker->threads.at[i];

		if (other != thread && other->process == thread->process)
			tracker_end_thread(tracker, other, notice->time_ns);
	}
	address_space_clear(&thread->process->space);
	tracker_rename(tracker, thread, notice->name);
}

static void on_sample(struct tracker *tracker, struct thread *thread,
		      const struct notice *notice)
{
	struct unwind_request request = notice->sample.request;
	struct place place = { 0 };

	if (thread->is_newborn)
		fact_add(tracker_facts(tracker), FACT_SAMPLED_BIRTHS, 1);
	thread->is_newborn = false;
	request.space = &thread->process->space;

	// In the midst of an exec, the registers are still the old program's.
	if (request.pc && (!notice->sample.in_kernel ||
			   address_space_find(request.space, request.pc)))
		code_place(&tracker->code, &request, &place);
	ledger_sample(&thread->ledger, notice->time_ns, place,
		      notice->sample.in_kernel);
}

// Any kind of record may have been lost, so /proc takes over each thread until
// its records come again.
static void on_loss(struct tracker *tracker, const struct notice *notice)
{
	if (notice->lost)
		fact_add(tracker_facts(tracker), FACT_LOST, notice->lost);
	vec_each (each, &tracker->threads) {
		struct thread *thread = *each;

		if (thread->ended)
			continue;
		ledger_lose_switches(&thread->ledger, notice->time_ns);
		thread->blind = true;
		if (thread->id.tid == thread->id.pid)
			code_read_maps(&tracker->code, &thread->process->space,
				       thread->id);
	}
}

static void on_thread_notice(struct tracker *tracker, struct thread *thread,
			     const struct notice *notice)
{
	if (thread->blind &&
	    (notice->kind == NOTICE_SAMPLE || notice->kind == NOTICE_SWITCH))
		return;
	switch (notice->kind) {
	case NOTICE_SAMPLE:
		on_sample(tracker, thread, notice);
		break;
	case NOTICE_SWITCH:
		thread->woken |= thread->ledger.state == STATE_BLOCKED;
		ledger_switch(&thread->ledger, notice->time_ns, notice->state);
		break;
	case NOTICE_EXIT:
		on_exit_notice(tracker, thread, notice->time_ns);
		break;
	case NOTICE_EXEC:
		if (!thread->blind)
			ledger_sighting(&thread->ledger, notice->time_ns);
		on_exec(tracker, thread, notice);
		break;
	case NOTICE_RENAME:
		tracker_rename(tracker, thread, notice->name);
		break;
	case NOTICE_MAP:
		code_map(&tracker->code, &thread->process->space,
			 thread->id.pid, &notice->map);
		break;
	default:
		break;
	}
}

static void on_notice(void *context, const struct notice *notice)
{
	struct tracker *tracker = context;

	if (notice->kind == NOTICE_LOSS) {
		on_loss(tracker, notice);
	} else if (notice->kind == NOTICE_THROTTLE) {
		fact_add(tracker_facts(tracker), FACT_THROTTLES, 1);
	} else if (notice->kind == NOTICE_FORK) {
		on_fork(tracker, notice);
	} else {
		struct thread *thread =
			entry_of(tracker, notice->id.tid)->thread;

		if (!thread && notice->kind != NOTICE_EXIT)
			thread = adopt_thread(tracker, notice->id);
		if (thread)
			on_thread_notice(tracker, thread, notice);
	}
}

void tracker_catch_up(struct tracker *tracker, uint64_t until_ns)
{
	if (tracker->events)
		events_drain(tracker->events, until_ns, on_notice, tracker);
}
