#include "record/live.h"

#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/polling.h"
#include "record/timer/program.h"
#include "record/unseen.h"
#include "writers/obstacles.h"
#include "writers/samples/write.h"

#define SHORTEST_POLL_NS NS_PER_MS
#define LONGEST_POLL_NS (10 * NS_PER_MS)
// Without perf events each poll reads /proc. So for each such time that the
// program only computes, the interval grows by its own length.
#define CALM_NS (200 * NS_PER_MS)
// It grows too while only brief processes end, this often at least: polls slow
// a storm of those, and learn little of them.
#define STORM_NS (150 * NS_PER_MS)
// Keeps a round rate out of step with the kernel's tick and programs' timers.
#define PERIOD_SKEW 1.0123

enum {
	// After a round of polls, the recorder rests this many times as long.
	REST_FACTOR = 2,
	MOST_CALM_INTERVALS = 3,
	// Of the processes that are left running.
	MOST_NAMED = 4,
	// The kernel keeps so much of a thread's name.
	THREAD_NAME_BYTES = 15,
};

struct recording {
	const struct live_options *options;
	pid_t pid;
	struct child child;
	FILE *out;
	struct tracker tracker;
	// Children that the recorder had before the command.
	u32_vec strangers;
	uint64_t slice_start_ns;
	// What the stream holds so far.
	uint64_t written_wall_ns, written_cpu_ns;
	unsigned short random_state[3];
};

const char *const live_method_names[METHOD_COUNT] = { "auto", "perf", "timer" };

void live_free(struct recording *rec)
{
	if (!rec)
		return;
	tracker_clear(&rec->tracker);
	vec_clear(&rec->strangers);
	free(rec);
}

static void begin_run(struct recording *rec, struct profile *prof,
		      const char *name)
{
	const struct live_options *options = rec->options;
	const uint64_t period_ns =
		round_to_u64(PERIOD_SKEW * NS_PER_SECOND /
			     (options->hz > 0 ? options->hz : LIVE_DEFAULT_HZ));

	prof->detail.time_step_ns = options->time_step_ns ?: FIRST_SLICE_NS;
	rec->tracker.keeps_arguments = options->keeps_arguments;
	rec->tracker.code = (struct live_code){ .prof = prof,
						.symbols = &options->symbols };
	if (options->names_scripts)
		rec->tracker.code.jit =
			jit_new(prof, &options->symbols, options->argv);
	rec->tracker.run = (struct run_account){
		.prof = prof,
		.event = profile_event(prof, span_of(EVENT_WALL),
				       span_of(UNIT_NS)),
		.run = profile_add_run(prof, name, &recorder_producer),
		.period_ns = period_ns,
		.keeps_step = options->time_step_ns != 0,
		.poll_ns =
			MIN(MAX(period_ns, SHORTEST_POLL_NS), LONGEST_POLL_NS)
	};
	fact_set(tracker_facts(&rec->tracker), FACT_UNFINISHED, 1);
	fact_set(tracker_facts(&rec->tracker), FACT_CPUS,
		 (uint64_t)get_nprocs());
}

// A method that the user asked for must work. Otherwise the obstacle is noted.
static struct error *note_obstacle(struct recording *rec,
				   enum live_method method,
				   enum obstacle obstacle)
{
	struct facts *facts = tracker_facts(&rec->tracker);
	const char *what = method == METHOD_PERF ? "perf events" : "CPU timers";

	if (!obstacle)
		return NULL;
	if (rec->options->method == method)
		return obstacle_error(what, obstacle);
	fact_set(facts,
		 method == METHOD_PERF ? FACT_PERF_OBSTACLE
				       : FACT_TIMER_OBSTACLE,
		 obstacle);
	return NULL;
}

static struct error *start_perf(struct recording *rec, pid_t tid)
{
	struct tracker *tracker = &rec->tracker;

	TRY(note_obstacle(rec, METHOD_PERF,
			  perf_sampler_new(tid, tracker->run.period_ns,
					   rec->child.pid != 0,
					   &tracker->perf)));
	if (!tracker->perf)
		return NULL;
	tracker->run.sampling = SAMPLING_PERF;
	if (perf_sampler_sees_kernel(tracker->perf))
		return NULL;
	tracker->run.sampling = SAMPLING_PERF_USER_ONLY;
	fact_set(tracker_facts(tracker), FACT_KERNEL_EXCLUDED, 1);
	return NULL;
}

// A static program takes no harm, and may start others that are not.
static bool may_preload(enum obstacle obstacle)
{
	return !obstacle || obstacle == OBSTACLE_STATIC;
}

static enum obstacle unpack_library(struct tracker *tracker,
				    const char *program)
{
	const enum obstacle obstacle =
		tracker->library
			? OBSTACLE_NONE
			: timer_sampler_new(
				  program,
				  tracker->calls
					  ? call_counter_fd(tracker->calls)
					  : -1,
				  &tracker->library);

	if (!obstacle)
		tracker->code.preloaded =
			profile_string(tracker->run.prof,
				       timer_sampler_library(tracker->library));
	return obstacle;
}

static struct error *start_counting(struct recording *rec, const char *program)
{
	struct tracker *tracker = &rec->tracker;

	TRY(call_counter_new(&rec->options->calls, &tracker->code,
			     &tracker->run, &tracker->calls));
	tracker->code.has_hooks = true;

	const enum obstacle obstacle = unpack_library(tracker, program);

	return obstacle ? obstacle_error("the library that counts calls",
					 obstacle)
			: NULL;
}

static struct error *start_timers(struct recording *rec, const char *program,
				  enum obstacle obstacle)
{
	struct tracker *tracker = &rec->tracker;
	const uint64_t tick_ns = timer_tick_ns();
	const uint64_t period_ns =
		MAX((tracker->run.period_ns + tick_ns / 2) / tick_ns, 1U) *
		tick_ns;

	// The method is there, but this program has to be left alone.
	if (obstacle == OBSTACLE_EMULATED)
		fact_set(tracker_facts(tracker), FACT_TIMER_OBSTACLE, obstacle);
	else
		TRY(note_obstacle(rec, METHOD_TIMER, obstacle));
	if (!may_preload(obstacle))
		return NULL;
	obstacle = timer_kernel_obstacle() ?: unpack_library(tracker, program);
	if (obstacle)
		return note_obstacle(rec, METHOD_TIMER, obstacle);
	tracker->timer = tracker->library;
	timer_sampler_start(tracker->timer, period_ns);
	tracker->run.sampling = SAMPLING_TIMER;
	tracker->run.period_ns = period_ns;
	fact_set(tracker_facts(tracker), FACT_TIMER_TICK_NS, tick_ns);
	return NULL;
}

static struct error *adopt_first(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;

	tracker->run.start_ns = monotonic_ns();
	tracker_adopt(tracker, rec->pid);
	if (!tracker->threads.len)
		return error_new("process %d is not in /proc", rec->pid);
	fact_set(tracker_facts(tracker), FACT_FIRST_THREAD,
		 (uint64_t)tracker->threads.at[0]->id.tid);
	return NULL;
}

static struct error *check_counters(const struct recording *rec)
{
	struct schedstat counters;

	if (rec->tracker.perf ||
	    proc_schedstat(rec->tracker.threads.at[0]->id, &counters))
		return NULL;
	return error_new("nothing can be measured here: there are no perf "
			 "events, and no /proc/%d/schedstat",
			 rec->pid);
}

static char *const *library_variables(const struct tracker *tracker)
{
	return tracker->library ? timer_sampler_variables(tracker->library)
				: NULL;
}

// Perf events need the process to exist, and timers need to be in its
// environment from the start. So it is forked anew for the second method.
static struct error *fork_command(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;
	char *const *argv = rec->options->argv;
	AUTO_FREE char *program = child_find_program(argv[0]);
	const enum obstacle obstacle =
		program ? program_obstacle(program) : OBSTACLE_NONE;

	if (rec->options->calls.counts && may_preload(obstacle))
		TRY(start_counting(rec, program));
	if (rec->options->method != METHOD_TIMER) {
		TRY(child_fork(argv, library_variables(tracker), &rec->child));
		TRY(start_perf(rec, rec->child.pid));
		if (tracker->perf)
			return NULL;
		child_cancel(&rec->child);
		rec->child.pid = 0;
	}
	TRY(start_timers(rec, program, obstacle));
	return child_fork(argv, library_variables(tracker), &rec->child);
}

static struct task_id recorder_id(void)
{
	return (struct task_id){ getpid(), getpid() };
}

static struct error *start_command(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;

	// Orphans then come to the recorder, where a daemon can be found.
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	proc_children(recorder_id(), &rec->strangers);

	struct error *err = fork_command(rec);

	rec->pid = rec->child.pid;
	err = err ?: adopt_first(rec) ?: check_counters(rec);
	if (err && rec->child.pid)
		child_cancel(&rec->child);
	if (err)
		return err;

	// The run begins only now that all is set up.
	struct live_thread *first = tracker->threads.at[0];

	tracker->run.start_ns = first->polled_ns = monotonic_ns();
	first->account.born_ns = first->account.line.since_ns =
		first->account.counted_ns = tracker->run.start_ns;
	TRY(child_release(&rec->child));
	// No record tells of this exec, and the first poll may be late.
	if (!tracker->perf)
		tracker_exec(tracker, first,
			     span_first(span_of(path_base(rec->child.name)),
					THREAD_NAME_BYTES),
			     tracker->run.start_ns);
	return NULL;
}

static struct error *start_process(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;
	struct task_call call;

	rec->pid = proc_process_of(rec->options->pid);
	if (!rec->pid)
		return error_new("there is no process %d", rec->options->pid);
	TRY(adopt_first(rec));
	if (rec->options->method != METHOD_TIMER)
		TRY(start_perf(rec, tracker->threads.at[0]->id.tid));
	for (size_t i = 1; tracker->perf && i < tracker->threads.len; i++)
		TRY(note_obstacle(
			rec, METHOD_PERF,
			perf_sampler_follow(tracker->perf,
					    tracker->threads.at[i]->id.tid)));
	if (tracker->perf)
		return NULL;
	TRY(note_obstacle(rec, METHOD_TIMER, OBSTACLE_RUNNING_ALREADY));
	if (proc_call(tracker->threads.at[0]->id, &call) != PROC_REFUSED)
		return check_counters(rec);
	return obstacle_to_watching(
		rec->pid, proc_sysctl("/proc/sys/kernel/yama/ptrace_scope"));
}

// The command's descendants whose parents have ended.
static void list_orphans(const struct recording *rec, u32_vec *pids_out)
{
	AUTO_VEC u32_vec children = { 0 };

	if (rec->child.pid)
		proc_children(recorder_id(), &children);
	vec_each (pid, &children) {
		bool is_orphan = *pid != (uint32_t)rec->child.pid;

		vec_each (stranger, &rec->strangers)
			is_orphan &= *stranger != *pid;
		if (is_orphan)
			vec_push(pids_out, *pid);
	}
}

// Appends the rows so far, and the facts of amount since the last time.
static void flush(struct recording *rec, uint64_t now_ns, uint64_t cpu_ns)
{
	struct tracker *tracker = &rec->tracker;
	struct facts *facts = tracker_facts(tracker);
	const uint64_t wall_ns =
		MAX(now_ns - tracker->run.start_ns, rec->written_wall_ns);

	fact_set(facts, FACT_WALL_NS, wall_ns - rec->written_wall_ns);
	fact_set(facts, FACT_CPU_NS, cpu_ns - rec->written_cpu_ns);
	fact_set(facts, FACT_THREADS, tracker->threads_seen);
	if (tracker->code.jit)
		jit_fold_rows(tracker->code.jit);
	samples_write(tracker->run.prof, rec->out);
	fflush(rec->out);

	row_table rows = profile_take_rows(tracker->run.prof);

	table_clear(&rows);
	fact_forget(facts, FACT_LOST);
	fact_forget(facts, FACT_THROTTLES);
	rec->written_wall_ns = wall_ns;
	rec->written_cpu_ns = cpu_ns;
}

static void end_slice_if_due(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;
	const uint64_t now_ns = monotonic_ns();
	const uint64_t elapsed_ns = now_ns - tracker->run.start_ns;
	const uint64_t slice_ns = slice_length_ns(elapsed_ns);
	const uint64_t start_ns = elapsed_ns - elapsed_ns % slice_ns;
	AUTO_VEC u32_vec orphans = { 0 };

	if (start_ns <= rec->slice_start_ns)
		return;
	tracker_catch_up(tracker, now_ns);
	tracker_sweep(tracker);
	vec_each (each, &tracker->threads) {
		struct thread_account *account = &(*each)->account;

		account_settle(account,
			       account->exact ? now_ns : account->counted_ns);
	}
	unseen_settle(tracker, now_ns);
	if (tracker->calls)
		call_counter_collect(tracker->calls);
	flush(rec, now_ns, tracker->run.running_ns);
	rec->slice_start_ns = start_ns;
	// Without perf records, a double fork may lie between two polls.
	if (!tracker->perf)
		list_orphans(rec, &orphans);
	vec_each (pid, &orphans)
		if (!tracker_process(tracker, (pid_t)*pid))
			tracker_adopt(tracker, (pid_t)*pid);
}

// From half the interval to one and a half, so that no rhythm of the program's
// can keep step with the polls.
static uint64_t next_rest_ns(struct recording *rec, uint64_t worked_ns)
{
	const struct run_account *run = &rec->tracker.run;
	const uint64_t calm_ns =
		rec->tracker.perf ? 0
				  : run->running_ns - run->running_at_change_ns;
	const uint64_t storm =
		monotonic_ns() < rec->tracker.brief_ended_ns + STORM_NS
			? rec->tracker.brief_processes
			: 0;
	const uint64_t calm =
		MIN(1 + calm_ns / CALM_NS, (uint64_t)MOST_CALM_INTERVALS);
	const double poll_ns = (double)(run->poll_ns * MAX(storm, calm));
	const uint64_t rest_ns =
		round_to_u64(poll_ns * (0.5 + erand48(rec->random_state)));

	return MAX(rest_ns, MIN(REST_FACTOR * worked_ns, LONGEST_POLL_NS));
}

// Tells whether it was the time limit that ended it.
static bool watch(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;
	const uint64_t limit_ns = rec->options->duration_ns;
	const uint64_t end_ns =
		limit_ns ? add_saturating(tracker->run.start_ns, limit_ns)
			 : UINT64_MAX;

	for (;;) {
		const uint64_t before_ns = monotonic_ns();

		if (tracker->calls)
			call_counter_answer(tracker->calls);
		poll_threads(tracker, false);
		end_slice_if_due(rec);

		const uint64_t now_ns = monotonic_ns();

		if (now_ns >= end_ns)
			return true;
		if (!rec->child.pid && !tracker_process(tracker, rec->pid))
			return false;
		if (!child_sleep(&rec->child,
				 MIN(next_rest_ns(rec, now_ns - before_ns),
				     end_ns - now_ns)))
			return false;
	}
}

// Returns the time at which the run ended.
static uint64_t stop(struct tracker *tracker)
{
	poll_threads(tracker, true);

	const uint64_t now_ns = monotonic_ns();

	tracker_catch_up(tracker, now_ns);
	tracker_close(tracker, now_ns);
	perf_sampler_free(TAKE(tracker->perf));
	if (tracker->library)
		timer_sampler_stop(tracker->library);
	return tracker->last_end_ns;
}

static char *name_left_running(struct recording *rec)
{
	AUTO_VEC u32_vec orphans = { 0 };
	SCOPED(buffer_clear) struct buffer names = { 0 };
	struct task_status status;
	uint64_t count = 0;

	list_orphans(rec, &orphans);
	vec_each (pid, &orphans) {
		if (!proc_status((struct task_id){ (pid_t)*pid, (pid_t)*pid },
				 &status))
			continue;
		if (count < MOST_NAMED)
			buffer_printf(&names, "%s%s:%u", count ? ", " : "",
				      status.name, *pid);
		count++;
	}
	if (!count)
		return NULL;
	if (count > MOST_NAMED)
		buffer_printf(&names, " and %" PRIu64 " more",
			      count - MOST_NAMED);
	fact_set(tracker_facts(&rec->tracker), FACT_LEFT_RUNNING, count);
	if (rec->tracker.library)
		timer_sampler_leave_library(rec->tracker.library);
	return buffer_take(&names);
}

struct live_result live_run(struct recording *rec, FILE *out)
{
	struct tracker *tracker = &rec->tracker;
	const bool saw_all = tracker->perf != NULL;

	rec->out = out;

	const bool cut_short = watch(rec);
	const uint64_t end_ns = stop(tracker);
	const unwrapped_vec unwrapped =
		tracker->calls ? call_counter_finish(tracker->calls)
			       : (unwrapped_vec){ 0 };

	flush(rec, end_ns, tracker->run.running_ns);
	if (!rec->child.pid)
		return (struct live_result){ 0 };

	const struct child_result child = child_reap(&rec->child);
	const struct live_result result = { child.status,
					    name_left_running(rec), unwrapped };

	const uint64_t cpu_ns = saw_all || cut_short ? 0 : child.cpu_ns;

	unseen_finish(tracker, cpu_ns);
	flush(rec, end_ns, MAX(cpu_ns, tracker->run.running_ns));
	return result;
}

struct error *live_start(struct profile *prof,
			 const struct live_options *options,
			 struct recording **recording_out)
{
	AUTO(live_free) struct recording *rec = xcalloc(1, sizeof(*rec));
	AUTO_FREE char *name = options->argv
				       ? xstrdup(path_base(options->argv[0]))
				       : xasprintf("pid-%d", options->pid);

	rec->options = options;
	rec->random_state[2] = (unsigned short)monotonic_ns();
	begin_run(rec, prof, name);
	child_hold_signals();
	TRY(options->argv ? start_command(rec) : start_process(rec));
	*recording_out = TAKE(rec);
	return NULL;
}

struct wait_links live_take_links(struct recording *rec)
{
	const struct wait_links links = rec->tracker.run.links;

	rec->tracker.run.links = (struct wait_links){ 0 };
	return links;
}
