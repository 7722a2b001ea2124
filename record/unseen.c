#include "record/unseen.h"

#include <signal.h>

#include "record/attribution.h"

// What proc_cpu_ns leaves out by rounding: on average, and at most.
#define USUAL_ROUNDING_NS (2 * PROC_TICK_NS)
#define MOST_ROUNDING_NS (4 * PROC_TICK_NS)

void unseen_leave_out_past(struct tracker *tracker, pid_t pid)
{
	const uint64_t cpu_ns = tracker->perf ? 0 : proc_cpu_ns(pid);

	if (cpu_ns)
		tracker->cpu.before_ns += cpu_ns + MOST_ROUNDING_NS;
}

// Parents come first in the list. So a child that is waited for meanwhile is
// left out, and never counted twice.
static uint64_t read_used_ns(struct tracker *tracker)
{
	uint64_t sum = 0;

	vec_each (each, &tracker->threads) {
		struct live_process *process = (*each)->process;

		if ((*each)->id.tid != (*each)->id.pid)
			continue;
		if (process->has_run ||
		    (process->cpu_ns && kill((*each)->id.pid, 0)))
			process->cpu_ns = proc_cpu_ns((*each)->id.pid);
		process->has_run = false;
		sum += process->cpu_ns;
	}
	return subtract_saturating(sum, tracker->cpu.before_ns);
}

static uint64_t beyond_measured(const struct tracker *tracker, uint64_t ns)
{
	return subtract_saturating(ns, tracker->run.measured_ns);
}

void unseen_charge_exited(struct tracker *tracker, struct live_thread *thread,
			  uint64_t end_ns)
{
	struct live_process *parent =
		tracker_process(tracker, thread->process->parent);

	thread->process->has_run = true;
	if (parent)
		parent->has_run = true;
	if (tracker->perf || thread->account.line.state == STATE_BLOCKED)
		return;
	if (tracker->cpu.exits_round != tracker->round) {
		tracker->cpu.exits_round = tracker->round;
		tracker->cpu.at_exits_ns =
			read_used_ns(tracker) + USUAL_ROUNDING_NS;
	}
	account_vanish(&thread->account, end_ns,
		       beyond_measured(tracker, tracker->cpu.at_exits_ns));
}

static void add_row(struct tracker *tracker, uint64_t used_ns, uint64_t from_ns,
		    uint64_t until_ns)
{
	const uint64_t ns = beyond_measured(tracker, used_ns);

	// Less is the usual cost of starting and ending one program.
	if (ns >= USUAL_ROUNDING_NS)
		attribute_unseen(&tracker->run,
				 MAX(from_ns, tracker->run.start_ns), until_ns,
				 ns);
}

void unseen_settle(struct tracker *tracker, uint64_t now_ns)
{
	if (tracker->perf)
		return;
	add_row(tracker, tracker->cpu.used_ns, tracker->cpu.earlier_ns,
		tracker->cpu.read_ns);
	tracker->cpu.used_ns = read_used_ns(tracker);
	tracker->cpu.earlier_ns = tracker->cpu.read_ns;
	tracker->cpu.read_ns = now_ns;
}

void unseen_finish(struct tracker *tracker, uint64_t command_cpu_ns)
{
	add_row(tracker, MAX(command_cpu_ns, tracker->cpu.used_ns),
		tracker->cpu.earlier_ns, tracker->last_end_ns);
}
