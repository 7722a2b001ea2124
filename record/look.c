#include "record/look.h"

#include <inttypes.h>

enum {
	STACK_COPY_BYTES = 128 * 1024,
	// Without switch records, a thread that has long been blocked is looked
	// at after this part of that time again.
	IDLE_BACKOFF = 16,
};

#define LONGEST_BACKOFF_NS (100 * NS_PER_MS)
// Without perf records, mappings are trusted for this long.
#define MAPS_LIFE_NS (50 * NS_PER_MS)

struct glimpse {
	enum peek peek;
	struct task_call call;
};

// The stack goes to the tracker's copy. The thread may wake at any moment, so
// the caller must prove that it did not.
static struct glimpse glimpse_wait(struct tracker *tracker, struct task_id id)
{
	struct glimpse seen;
	struct task_status status;
	enum peek memory = PEEK_MISSED;

	seen.peek = proc_call(id, &seen.call);
	if (seen.peek == PEEK_DONE)
		memory = proc_memory(id, seen.call.sp, STACK_COPY_BYTES,
				     &tracker->stack_copy);
	if (seen.peek != PEEK_REFUSED && memory != PEEK_REFUSED)
		return seen;
	// Everybody but root is refused an exiting thread's files.
	if (proc_status(id, &status))
		fact_set(tracker_facts(tracker), FACT_PROC_REFUSED, 1);
	return seen;
}

// A 32-bit program has other registers, and other numbers for its calls.
static bool is_native(const struct task_call *call)
{
	return sizeof(void *) < sizeof(uint64_t) || call->sp > UINT32_MAX;
}

static str_id name_syscall(struct profile *prof, const struct task_call *call)
{
	if (!call->in_syscall)
		return 0;

	const char *name =
		is_native(call) ? host_syscall_name(call->number) : NULL;
	AUTO_FREE char *numbered =
		name ? NULL : xasprintf("syscall_%" PRIu64, call->number);

	return profile_string(prof, name ? name : numbered);
}

static struct place place_wait(struct tracker *tracker, struct thread *thread,
			       const struct task_call *call)
{
	struct process *process = thread->process;
	struct unwind_request request = {
		.machine = is_native(call) ? host.machine : MACHINE_OTHER,
		.pc = call->pc,
		.stack = buffer_span(&tracker->stack_copy),
		.space = &process->space
	};
	struct place place;

	for (int i = 0; call->in_syscall && i < SYSCALL_ARGUMENTS; i++)
		request_set(&request, host.syscall_arguments[i],
			    call->arguments[i]);
	request_set(&request, host.sp, call->sp);

	const bool trusted =
		thread->ledger.exact ||
		thread->looked_ns < process->maps_read_ns + MAPS_LIFE_NS;

	if (!trusted || (!code_place(&tracker->code, &request, &place) &&
			 !thread->ledger.exact)) {
		process->maps_read_ns = thread->looked_ns;
		code_read_maps(&tracker->code, &process->space, thread->id);
		code_place(&tracker->code, &request, &place);
	}
	place.syscall = name_syscall(tracker->books.prof, call);
	return place;
}

static void catch_wait(struct tracker *tracker, struct thread *thread,
		       const struct glimpse *seen)
{
	if (seen->peek == PEEK_DONE)
		ledger_catch(&thread->ledger,
			     place_wait(tracker, thread, &seen->call));
	else if (seen->peek == PEEK_REFUSED)
		ledger_catch(&thread->ledger, (struct place){ 0 });
}

static void look_with_switches(struct tracker *tracker, struct thread *thread)
{
	struct ledger *ledger = &thread->ledger;
	const bool wanted =
		ledger->state == STATE_BLOCKED && !ledger->wait.caught;
	struct glimpse seen = { .peek = PEEK_MISSED };
	struct schedstat counters;

	if (!wanted && !thread->woken)
		return;

	const uint64_t before_ns = monotonic_ns();

	if (wanted)
		seen = glimpse_wait(tracker, thread->id);

	const bool counted = proc_schedstat(thread->id, &counters);

	thread->woken = false;
	thread->looked_ns = monotonic_ns();
	tracker_catch_up(tracker, thread->looked_ns);
	if (thread->ended || !ledger->exact)
		return;
	if (counted)
		ledger_count(ledger, thread->looked_ns, &counters, false);
	if (ledger->state == STATE_BLOCKED &&
	    ledger->wait.start_ns <= before_ns)
		catch_wait(tracker, thread, &seen);
}

static bool is_due(const struct thread *thread, uint64_t now_ns)
{
	const struct ledger *ledger = &thread->ledger;

	if (thread->blind || !ledger->wait.caught)
		return true;

	const uint64_t idle_ns = now_ns - MIN(now_ns, ledger->wait.start_ns);

	return now_ns >= thread->looked_ns + MIN(idle_ns / IDLE_BACKOFF,
						 LONGEST_BACKOFF_NS);
}

static void follow_name(struct tracker *tracker, struct thread *thread,
			const char *name)
{
	const str_id before = thread->ledger.thread;

	tracker_rename(tracker, thread, span_of(name));
	// A new name is the only sign of an exec.
	if (thread->ledger.thread != before)
		thread->process->maps_read_ns = 0;
}

static void look_without_switches(struct tracker *tracker,
				  struct thread *thread)
{
	struct ledger *ledger = &thread->ledger;
	struct schedstat counters, after;
	struct task_status status = { 0 };
	const bool exists = proc_schedstat(thread->id, &counters);
	const uint64_t now_ns = monotonic_ns();

	if (!exists) {
		tracker_end_thread(tracker, thread,
				   (thread->looked_ns + now_ns) / 2);
		return;
	}
	thread->looked_ns = now_ns;
	thread->blind = false;

	const bool moved = ledger_moved(ledger, &counters);

	if (!moved && ledger->wait.caught) {
		ledger_count(ledger, now_ns, &counters, true);
		return;
	}

	const bool alive = proc_status(thread->id, &status);

	ledger_count(ledger, now_ns, &counters, alive && status.blocked);
	if (!alive) {
		tracker_end_thread(tracker, thread, now_ns);
		return;
	}
	follow_name(tracker, thread, status.name);
	if (status.blocked) {
		const struct glimpse seen = glimpse_wait(tracker, thread->id);

		if (proc_schedstat(thread->id, &after) &&
		    !ledger_moved(ledger, &after))
			catch_wait(tracker, thread, &seen);
	}
	if (moved)
		tracker_adopt_kin(tracker, thread);
}

void look_at_threads(struct tracker *tracker, bool last)
{
	const uint64_t now_ns = monotonic_ns();

	tracker->round++;
	tracker_catch_up(tracker, now_ns);
	// The list grows as threads are found.
	for (size_t i = 0; i < tracker->threads.len; i++) {
		struct thread *thread = tracker->threads.at[i];

		if (thread->ended)
			continue;
		if (thread->ledger.exact)
			look_with_switches(tracker, thread);
		else if (last || is_due(thread, now_ns))
			look_without_switches(tracker, thread);
		ledger_tick(&thread->ledger);
	}
	tracker_sweep(tracker);
}
