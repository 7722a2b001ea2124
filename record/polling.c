#include "record/polling.h"

#include <inttypes.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "record/unseen.h"
#include "record/waits/holders.h"
#include "record/waits/wrapper.h"

enum {
	STACK_COPY_BYTES = 128 * 1024,
	MOST_CATCH_UPS = 3,
	MOST_BRIEF_PROCESSES = 8,
};

// The pause is at most this for each thread, so that only a crowd has one.
#define BACKOFF_PER_THREAD_NS (NS_PER_MS / 2)
#define LONGEST_BACKOFF_NS (100 * NS_PER_MS)
#define SLIGHT_DELAY_NS (NS_PER_MS / 4)
#define BRIEF_LIFE_NS (2 * NS_PER_MS)

struct call_reading {
	enum proc_result result;
	struct task_call call;
	// When the call had been read.
	uint64_t time_ns;
	// The thread may have left it before its stack was copied.
	bool has_woken;
};

static bool is_in_call(struct task_id id, const struct task_call *call)
{
	struct task_call now;

	return proc_call(id, &now) == PROC_DONE && now.sp == call->sp &&
	       now.pc == call->pc &&
	       !memcmp(now.arguments, call->arguments, sizeof(now.arguments));
}

// The stack goes to the tracker's copy. The thread may wake at any moment, so
// the caller must find out whether it did.
static struct call_reading read_call(struct tracker *tracker, struct task_id id)
{
	struct call_reading reading = { 0 };
	struct task_status status;
	enum proc_result memory = PROC_MISSED;

	reading.result = proc_call(id, &reading.call);
	reading.time_ns = monotonic_ns();
	if (reading.result == PROC_DONE)
		memory = proc_memory(id, reading.call.sp, STACK_COPY_BYTES,
				     &tracker->stack_copy);
	if (reading.result != PROC_REFUSED && memory != PROC_REFUSED)
		return reading;
	// Everybody but root is refused an exiting thread's files.
	if (proc_status(id, &status))
		fact_set(tracker_facts(tracker), FACT_PROC_REFUSED, 1);
	return reading;
}

// A 32-bit program has other registers, and other numbers for its calls.
static bool is_native(const struct task_call *call)
{
	return sizeof(void *) < sizeof(uint64_t) || call->sp > UINT32_MAX;
}

static str_id name_syscall(struct tracker *tracker, struct task_id id,
			   const struct task_call *call)
{
	if (!call->in_syscall)
		return 0;

	const char *name =
		is_native(call) ? host_syscall_name(call->number) : NULL;

	if (name && !strcmp(name, "restart_syscall"))
		name = wait_resumed_call(tracker, id, call->arguments) ?: name;

	return name ? profile_string(tracker->run.prof, name)
		    : profile_printf(tracker->run.prof, "syscall_%" PRIu64,
				     call->number);
}

static struct unwound_stack unwind_call(struct tracker *tracker,
					struct live_thread *thread,
					const struct task_call *call)
{
	struct unwind_request request = {
		.machine = is_native(call) ? host.machine : MACHINE_OTHER,
		.pc = call->pc,
		.stack = buffer_span(&tracker->stack_copy),
	};
	struct schedstat counters;

	for (int i = 0; call->in_syscall && i < SYSCALL_ARGUMENTS; i++)
		request_set(&request, host.syscall_arguments[i],
			    call->arguments[i]);
	request_set(&request, host.sp, call->sp);

	struct unwound_stack found =
		tracker_unwind(tracker, thread, request, thread->polled_ns);

	if (found.read_later && found.unwind < UNWIND_CUT &&
	    (!proc_schedstat(thread->id, &counters) ||
	     account_has_run(&thread->account, &counters)))
		found.unwind = UNWIND_GUESSED;
	if (call->in_syscall && found.stack)
		found.stack = stack_to_wrapper(tracker, thread, found.stack);
	return found;
}

// To pass over each thread that woke while it was read would give the time of
// the shortest waits to others. So that is done only if its stack has plainly
// changed.
static void observe_wait(struct tracker *tracker, struct live_thread *thread,
			 const struct call_reading *reading)
{
	const struct task_call *call = &reading->call;
	struct wait_target *target = &thread->target;
	struct observation seen = { 0 };

	if (reading->result == PROC_MISSED)
		return;
	*target = (struct wait_target){ 0 };
	if (reading->result == PROC_DONE) {
		seen.syscall = name_syscall(tracker, thread->id, call);
		// This comes first, since a descriptor may soon be closed.
		wait_identify(tracker, thread,
			      profile_text(tracker->run.prof, seen.syscall),
			      call->arguments);

		const struct unwound_stack found =
			unwind_call(tracker, thread, call);

		if (reading->has_woken && found.unwind >= UNWIND_CUT)
			return;
		seen.stack = found.stack;
		seen.unwind =
			reading->has_woken ? UNWIND_GUESSED : found.unwind;
		if (target->futex.run_addr)
			futex_identify(tracker, thread, found.stack);
	}
	seen.waits_on = target->name;
	seen.kind = target->kind;
	seen.awaits_child =
		target->ends_with_child && thread->process->children;
	target->seen_ns = thread->polled_ns;
	if (reading->has_woken && thread->account.exact) {
		account_past_wait_seen(&thread->account, seen);
		return;
	}
	account_wait_seen(&thread->account, seen);
	holder_find(tracker, thread);
}

static void poll_with_switches(struct tracker *tracker,
			       struct live_thread *thread)
{
	struct thread_account *account = &thread->account;
	const bool wanted =
		account->line.state == STATE_BLOCKED && !account->wait.is_seen;
	struct call_reading reading = { .result = PROC_MISSED };
	struct schedstat counters;

	if (!wanted && !thread->woken)
		return;

	const uint64_t before_ns = monotonic_ns();

	account_begin_reading(account);
	if (wanted)
		reading = read_call(tracker, thread->id);

	const bool counted = proc_schedstat(thread->id, &counters);

	thread->woken = false;
	thread->polled_ns = monotonic_ns();
	tracker_catch_up(tracker, thread->polled_ns);
	if (thread->ended || !account->exact)
		return;
	if (counted)
		account_counters(account, thread->polled_ns, &counters, false);

	const bool is_blocked = account->line.state == STATE_BLOCKED;

	// If its present wait began during the reading, that may be of either.
	reading.has_woken =
		!is_blocked || account->wait.start_ns > reading.time_ns;
	if (reading.has_woken || account->wait.start_ns <= before_ns)
		observe_wait(tracker, thread, &reading);
}

// How long a blocked thread, or its holder, may now go without a poll.
static uint64_t backoff_ns(const struct tracker *tracker,
			   const struct live_thread *thread, uint64_t now_ns)
{
	const uint64_t idle_ns =
		subtract_saturating(now_ns, thread->account.wait.start_ns);
	const uint64_t most_ns =
		MIN(tracker->threads.len * BACKOFF_PER_THREAD_NS,
		    LONGEST_BACKOFF_NS);

	return MIN(idle_ns / IDLE_BACKOFF, most_ns);
}

static void follow_status(struct tracker *tracker, struct live_thread *thread,
			  const struct task_status *status)
{
	struct live_process *process = thread->process;

	if (status->start_stack && process->start_stack &&
	    status->start_stack != process->start_stack)
		tracker_exec(tracker, thread, span_of(status->name),
			     thread->polled_ns);
	else if (!span_is(profile_thread_name(tracker->run.prof,
					      thread->account.thread),
			  status->name) &&
		 thread->id.tid == thread->id.pid) {
		// Without address randomization, this is all that an exec
		// shows.
		process->maps_read_ns = 0;
		process->command_fixed_ns =
			MAX(process->command_fixed_ns, thread->polled_ns);
	}
	process->start_stack = status->start_stack ?: process->start_stack;
	tracker_rename(tracker, thread, span_of(status->name));
}

// The file is slow to read, so it is left alone for a running thread that has
// hardly been delayed, as by the recorder itself.
static void count_switches(struct tracker *tracker, struct live_thread *thread,
			   const struct schedstat *counters, bool blocked)
{
	struct thread_account *account = &thread->account;
	struct switch_counts switches;

	if (counters->turns != account->counters.turns &&
	    (blocked || counters->delay_ns >
				account->counters.delay_ns + SLIGHT_DELAY_NS) &&
	    proc_switches(thread->id, &tracker->text, &switches))
		account_switch_counts(account, switches, counters->turns,
				      blocked);
}

static void follow_timer(struct tracker *tracker, struct live_thread *thread,
			 const struct call_reading *reading)
{
	struct thread_account *account = &thread->account;
	const uint64_t run_ns = account->counters.run_ns;
	const uint64_t pause_ns = DIAGNOSIS_PERIODS * tracker->run.period_ns;

	if (reading->result == PROC_DONE && reading->call.in_syscall &&
	    reading->call.number == SYS_io_uring_enter)
		timer_sampler_saw_io_uring(tracker->timer, thread->id.pid);
	if (account->unsampled ||
	    run_ns < MAX(thread->diagnosis_due_ns, pause_ns))
		return;
	account->unsampled = timer_sampler_diagnose(tracker->timer, thread->id);
	// What is seen of a thread that has exited meanwhile is no sign.
	if (account->unsampled &&
	    !proc_status(thread->id, &(struct task_status){ 0 }))
		account->unsampled = OBSTACLE_NONE;
	// There may be no cause but a long system call.
	thread->diagnosis_due_ns =
		run_ns + MAX(pause_ns, account->unassigned_ns[STATE_RUNNING]);
}

static void poll_without_switches(struct tracker *tracker,
				  struct live_thread *thread)
{
	struct thread_account *account = &thread->account;
	struct schedstat counters;
	struct task_status status = { 0 };
	struct call_reading reading = { .result = PROC_MISSED };
	const bool exists = proc_schedstat(thread->id, &counters);
	const uint64_t alive_ns = thread->polled_ns, now_ns = monotonic_ns();

	if (!exists) {
		const uint64_t seen_ns = MAX(alive_ns, account->counted_ns);
		const uint64_t gone_ns =
			thread->has_departed
				? MIN(now_ns, seen_ns + tracker->run.period_ns)
				: now_ns;

		unseen_charge_exited(tracker, thread, (seen_ns + gone_ns) / 2);
		tracker_end_thread(tracker, thread, seen_ns, gone_ns);
		return;
	}
	thread->polled_ns = now_ns;
	thread->out_of_date = false;

	const bool has_run = account_has_run(account, &counters);

	if (!has_run && account->wait.is_seen) {
		account_counters(account, now_ns, &counters, true);
		return;
	}

	const bool alive = proc_status(thread->id, &status);

	if (alive && status.blocked)
		reading = read_call(tracker, thread->id);
	reading.has_woken = reading.result == PROC_DONE &&
			    !is_in_call(thread->id, &reading.call);
	if (alive)
		count_switches(tracker, thread, &counters, status.blocked);
	account_counters(account, now_ns, &counters, alive && status.blocked);
	thread->process->has_run |= has_run;
	if (!alive) {
		// Its counters are final, and tell how long it went on.
		const uint64_t end_ns = MAX(account->line.since_ns, alive_ns);

		account_vanish(account, end_ns, 0);
		tracker_end_thread(tracker, thread, end_ns, end_ns);
		return;
	}
	follow_status(tracker, thread, &status);
	if (tracker->timer)
		follow_timer(tracker, thread, &reading);
	if (has_run)
		tracker_adopt_kin(tracker, thread, &status);
	observe_wait(tracker, thread, &reading);
}

// Takes a thread that has ended.
static void count_brief_process(struct tracker *tracker,
				const struct live_thread *thread,
				bool was_blocked)
{
	if (thread->id.tid != thread->id.pid)
		return;
	if (was_blocked || thread->account.counters.run_ns >= BRIEF_LIFE_NS)
		tracker->brief_processes /= 2;
	else if (tracker->brief_processes < MOST_BRIEF_PROCESSES)
		tracker->brief_processes++;
	tracker->brief_ended_ns = thread->polled_ns;
}

static void poll_thread(struct tracker *tracker, struct live_thread *thread,
			uint64_t now_ns, bool last)
{
	const bool was_blocked = thread->account.line.state == STATE_BLOCKED;

	// If the recorder was held up, its samples must still come before the
	// counters that include them.
	for (int i = 0;
	     tracker->timer && i < MOST_CATCH_UPS &&
	     monotonic_ns() > tracker->current_ns + tracker->run.poll_ns;
	     i++)
		tracker_catch_up(tracker, monotonic_ns());
	if (thread->account.exact)
		poll_with_switches(tracker, thread);
	else if (last || thread->out_of_date || !thread->account.wait.is_seen ||
		 now_ns >= thread->polled_ns +
				   backoff_ns(tracker, thread, now_ns))
		poll_without_switches(tracker, thread);
	if (!thread->ended)
		tracker_follow_command(tracker, thread, now_ns);
	else if (!tracker->perf)
		count_brief_process(tracker, thread, was_blocked);
}

void poll_threads(struct tracker *tracker, bool last)
{
	const uint64_t now_ns = monotonic_ns();
	const size_t known = tracker->threads.len;
	const uint64_t gap_ns =
		now_ns - MAX(tracker->round_ns, tracker->run.start_ns);

	tracker->round++;
	tracker->round_ns = now_ns;
	tracker_catch_up(tracker, now_ns);

	// Children come before their parents, which may end as soon as they
	// have. Then come the threads that are found meanwhile.
	for (size_t i = 0; i < tracker->threads.len; i++) {
		struct live_thread *thread =
			tracker->threads.at[i < known ? known - 1 - i : i];

		if (i >= known && !tracker->perf)
			tracker_follow_sibling(tracker, thread);
		if (!thread->ended)
			poll_thread(tracker, thread, now_ns, last);
		account_polled(&thread->account, gap_ns);
	}
	// Only now is it known where each holder is.
	vec_each (each, &tracker->threads)
		if (!(*each)->ended && (*each)->account.wait.is_seen)
			holder_follow(tracker, *each,
				      backoff_ns(tracker, *each, now_ns));
	tracker_sweep(tracker);
}
