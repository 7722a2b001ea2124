#include "record/live.h"

#include <errno.h>
#include <sys/resource.h>

#include "record/look.h"
#include "writers/samples/write.h"

#define SHORTEST_TICK_NS NS_PER_MS
#define LONGEST_TICK_NS (10 * NS_PER_MS)
#define FIRST_SLICE_NS (100 * NS_PER_MS)
#define LONGEST_SLICE_NS (64 * FIRST_SLICE_NS)
// Keeps a round rate out of step with the kernel's tick and programs' timers.
#define PERIOD_SKEW 1.0123

enum {
	// Slices double after so many, to keep a long run's file small.
	SLICES_BEFORE_DOUBLING = 600,
	// After a round of looks, the recorder rests this many times as long.
	REST_FACTOR = 2,
};

struct recording {
	const struct live_options *options;
	pid_t pid;
	struct child child;
	FILE *out;
	struct tracker tracker;
	// What the stream holds so far.
	uint64_t written_wall_ns, written_cpu_ns;
	unsigned short random_state[3];
};

void live_free(struct recording *rec)
{
	if (!rec)
		return;
	tracker_clear(&rec->tracker);
	free(rec);
}

static uint64_t slice_length_ns(uint64_t elapsed_ns)
{
	uint64_t slice_ns = FIRST_SLICE_NS;

	while (slice_ns < LONGEST_SLICE_NS &&
	       elapsed_ns >= SLICES_BEFORE_DOUBLING * slice_ns)
		slice_ns *= 2;
	return slice_ns;
}

static void open_books(struct recording *rec, struct profile *prof,
		       const char *name)
{
	const uint64_t period_ns =
		round_to_u64(PERIOD_SKEW * NS_PER_SECOND / rec->options->hz);

	rec->tracker.code = (struct code){ .prof = prof,
					   .symbols = &rec->options->symbols };
	rec->tracker.books =
		(struct books){ .prof = prof,
				.event =
					profile_event(prof, span_of(EVENT_WALL),
						      span_of(UNIT_NS)),
				.run = profile_add_run(prof, name, FORMAT_LIVE),
				.period_ns = period_ns,
				.tick_ns = MIN(MAX(period_ns, SHORTEST_TICK_NS),
					       LONGEST_TICK_NS) };
	fact_set(tracker_facts(&rec->tracker), FACT_UNFINISHED, 1);
}

// Each thread that is there at the start takes a descriptor per processor.
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static struct error *start_watching(struct recording *rec)
{
	const pid_t pid = rec->pid;
	struct tracker *tracker = &rec->tracker;
	struct schedstat counters;

	tracker->start_ns = monotonic_ns();
	tracker_adopt(tracker, pid);
	if (!tracker->threads.len)
		return error_new("process %d is not in /proc", pid);

	const struct task_id first = tracker->threads.at[0]->id;

	allow_many_descriptors();
	tracker->events = events_new(first.tid, tracker->books.period_ns,
				     rec->child.pid != 0);
	if (!tracker->events) {
		fact_set(tracker_facts(tracker), FACT_PERF_REFUSED, 1);
		return proc_schedstat(first, &counters)
			       ? NULL
			       : error_new("nothing can be measured here: perf "
					   "events are refused, and there is "
					   "no /proc/%d/schedstat",
					   pid);
	}
	tracker->books.sees_kernel = events_see_kernel(tracker->events);
	if (!tracker->books.sees_kernel)
		fact_set(tracker_facts(tracker), FACT_KERNEL_EXCLUDED, 1);
	for (size_t i = 1; i < tracker->threads.len; i++)
		if (!events_follow(tracker->events,
				   tracker->threads.at[i]->id.tid) &&
		    errno != ESRCH)
			fact_set(tracker_facts(tracker), FACT_PERF_REFUSED, 1);
	return NULL;
}

static struct error *start_command(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;

	TRY(child_fork(rec->options->argv, NULL, &rec->child));
	rec->pid = rec->child.pid;

	struct error *err = start_watching(rec);

	if (err) {
		child_cancel(&rec->child);
		return err;
	}

	// The run begins only now that the events are set up.
	struct ledger *ledger = &tracker->threads.at[0]->ledger;

	tracker->start_ns = ledger->since_ns = monotonic_ns();
	return child_release(&rec->child);
}

static struct error *start_process(struct recording *rec)
{
	struct task_call call;

	rec->pid = proc_process_of(rec->options->pid);
	if (!rec->pid)
		return error_new("there is no process %d", rec->options->pid);
	child_hold_signals(NULL);
	TRY(start_watching(rec));
	if (rec->tracker.events ||
	    proc_call(rec->tracker.threads.at[0]->id, &call) != PEEK_REFUSED)
		return NULL;
	return error_add_line(
		error_new("not permitted to watch process %d", rec->pid),
		"run profkit as its user or as root, or start the program with "
		"`profkit record -- COMMAND`");
}

// Appends the rows so far, and the facts of amount since the last time.
static void flush(struct recording *rec, uint64_t now_ns, uint64_t cpu_ns)
{
	struct tracker *tracker = &rec->tracker;
	struct facts *facts = tracker_facts(tracker);
	const uint64_t wall_ns =
		MAX(now_ns - tracker->start_ns, rec->written_wall_ns);

	fact_set(facts, FACT_WALL_NS, wall_ns - rec->written_wall_ns);
	fact_set(facts, FACT_CPU_NS, cpu_ns - rec->written_cpu_ns);
	fact_set(facts, FACT_THREADS, tracker->threads_seen);
	samples_write(tracker->books.prof, rec->out);
	fflush(rec->out);

	row_table rows = profile_take_rows(tracker->books.prof);

	table_clear(&rows);
	fact_forget(facts, FACT_LOST);
	fact_forget(facts, FACT_THROTTLES);
	rec->written_wall_ns = wall_ns;
	rec->written_cpu_ns = cpu_ns;
}

static void end_slice_if_due(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;
	struct books *books = &tracker->books;
	const uint64_t now_ns = monotonic_ns();
	const uint64_t elapsed_ns = now_ns - tracker->start_ns;
	const uint64_t start_ns =
		elapsed_ns - elapsed_ns % slice_length_ns(elapsed_ns);

	if (start_ns <= books->slice_start_ns)
		return;
	tracker_catch_up(tracker, now_ns);
	tracker_sweep(tracker);
	vec_each (each, &tracker->threads) {
		struct thread *thread = *each;

		ledger_settle(&thread->ledger,
			      thread->ledger.exact ? now_ns
						   : thread->ledger.counted_ns);
	}
	flush(rec, now_ns, books->running_ns);
	books->slice_start_ns = start_ns;
}

// From half a tick to one and a half, so that no rhythm of the program's can
// keep step with the looks.
static uint64_t next_rest_ns(struct recording *rec, uint64_t worked_ns)
{
	const double tick_ns = (double)rec->tracker.books.tick_ns;
	const uint64_t rest_ns =
		round_to_u64(tick_ns * (0.5 + erand48(rec->random_state)));

	return MAX(rest_ns, MIN(REST_FACTOR * worked_ns, LONGEST_TICK_NS));
}

// Tells whether it was the time limit that ended it.
static bool watch(struct recording *rec)
{
	struct tracker *tracker = &rec->tracker;
	const uint64_t limit_ns = rec->options->duration_ns;
	const uint64_t end_ns =
		limit_ns ? add_saturating(tracker->start_ns, limit_ns)
			 : UINT64_MAX;

	for (;;) {
		const uint64_t before_ns = monotonic_ns();

		look_at_threads(tracker, false);
		end_slice_if_due(rec);

		const uint64_t now_ns = monotonic_ns();

		if (now_ns >= end_ns)
			return true;
		if (!rec->child.pid && !tracker_has_process(tracker, rec->pid))
			return false;
		if (!child_sleep(&rec->child,
				 MIN(next_rest_ns(rec, now_ns - before_ns),
				     end_ns - now_ns)))
			return false;
	}
}

// Returns the time at which the run ended.
static uint64_t close_books(struct tracker *tracker)
{
	look_at_threads(tracker, true);

	const uint64_t now_ns = monotonic_ns();

	tracker_catch_up(tracker, now_ns);
	vec_each (thread, &tracker->threads)
		tracker_end_thread(tracker, *thread, now_ns);
	events_free(TAKE(tracker->events));
	return tracker->last_end_ns;
}

int live_run(struct recording *rec, FILE *out)
{
	struct tracker *tracker = &rec->tracker;
	const bool saw_all = tracker->events != NULL;

	rec->out = out;

	const bool cut_short = watch(rec);
	const uint64_t end_ns = close_books(tracker);

	flush(rec, end_ns, tracker->books.running_ns);
	if (!rec->child.pid)
		return 0;

	const struct child_result result = child_reap(&rec->child);

	// Looks alone miss the processes that live between two of them.
	if (!saw_all && !cut_short && result.cpu_ns > rec->written_cpu_ns)
		flush(rec, end_ns, result.cpu_ns);
	return result.status;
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
	open_books(rec, prof, name);
	TRY(options->argv ? start_command(rec) : start_process(rec));
	*recording_out = TAKE(rec);
	return NULL;
}
