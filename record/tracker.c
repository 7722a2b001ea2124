#include "record/tracker.h"

#include <unistd.h>

#include "base/clock.h"
#include "record/arguments.h"
#include "record/unseen.h"

// Without perf records, mappings are trusted for this long, or for the shorter
// time where a stack is cut.
#define MAPS_LIFE_NS (200 * NS_PER_MS)
#define LEAST_MAPS_LIFE_NS (12 * NS_PER_MS)
#define COMMAND_SETTLES_NS (30 * NS_PER_MS)

enum {
	// Each row holds the command line, so a longer one loses its middle.
	MOST_COMMAND_BYTES = 1000
};

// The pointer is good until the next call.
static struct task_entry *entry_of(struct tracker *tracker, pid_t id)
{
	const struct task_entry key = { .id = id };

	return table_entry_before(&tracker->by_id, &key, thread);
}

static struct task_entry find_entry(const struct tracker *tracker, pid_t id)
{
	const struct task_entry key = { .id = id };
	const uint32_t index = table_find_before(&tracker->by_id, &key, thread);

	return index == TABLE_NONE ? key : tracker->by_id.at[index];
}

struct live_thread *tracker_thread(const struct tracker *tracker, pid_t tid)
{
	return find_entry(tracker, tid).thread;
}

struct live_process *tracker_process(const struct tracker *tracker, pid_t pid)
{
	return find_entry(tracker, pid).process;
}

static void relabel(struct tracker *tracker, struct live_thread *thread,
		    str_id name)
{
	struct profile *prof = tracker->run.prof;
	const struct live_process *process = thread->process;
	uint32_t labels = label_set_with(prof, 0, LABEL_PROCESS, process->name);

	if (thread->id.tid == thread->id.pid) {
		labels = label_set_with(prof, labels, LABEL_PARENT,
					process->parent_name);
		labels = label_set_with(prof, labels, LABEL_STARTED_AFTER,
					process->started_after);
	}
	account_relabel(
		&thread->account, name,
		label_set_with(prof, labels, LABEL_COMMAND, process->command));
	if (tracker->calls)
		call_counter_label(tracker->calls, thread->id.tid, name,
				   thread->account.labels);
}

static void relabel_process(struct tracker *tracker, struct live_thread *thread)
{
	relabel(tracker, thread, thread->account.thread);
	for (size_t i = 0;
	     thread->process->listed > 1 && i < tracker->threads.len; i++) {
		struct live_thread *other = tracker->threads.at[i];

		if (other->process == thread->process)
			relabel(tracker, other, other->account.thread);
	}
}

static bool has_name(const struct tracker *tracker,
		     const struct live_thread *thread, struct span name)
{
	return thread->account.thread &&
	       span_equal(name, profile_thread_name(tracker->run.prof,
						    thread->account.thread));
}

void tracker_rename(struct tracker *tracker, struct live_thread *thread,
		    struct span name)
{
	struct profile *prof = tracker->run.prof;
	struct live_process *process = thread->process;

	if (!tracker->keeps_arguments && !has_name(tracker, thread, name))
		name = arguments_harmless_name(name, thread->id);
	if (has_name(tracker, thread, name))
		return;

	const bool names_process =
		thread->id.tid == thread->id.pid || !process->name;

	if (names_process)
		process->name = profile_thread(prof, name, thread->id.pid);
	relabel(tracker, thread, profile_thread(prof, name, thread->id.tid));
	if (names_process)
		relabel_process(tracker, thread);
}

void tracker_follow_sibling(struct tracker *tracker, struct live_thread *thread)
{
	const struct live_process *parent =
		tracker_process(tracker, thread->process->parent);

	if (!parent || thread->id.tid != thread->id.pid)
		return;
	thread->process->started_after = parent->last_exited;
	relabel(tracker, thread, thread->account.thread);
}

static str_id intern_command(struct profile *prof, struct span line)
{
	const int half = MOST_COMMAND_BYTES / 2;

	if (line.len <= MOST_COMMAND_BYTES)
		return profile_intern(prof, line);

	return profile_printf(prof, "%.*s ... %.*s", half, line.at, half,
			      line.at + line.len - half);
}

void tracker_follow_command(struct tracker *tracker, struct live_thread *thread,
			    uint64_t time_ns)
{
	struct live_process *process = thread->process;

	if (!process->command_fixed_ns ||
	    !proc_file(thread->id, "cmdline", &tracker->text) ||
	    !tracker->text.len)
		return;
	if (time_ns >= process->command_fixed_ns)
		process->command_fixed_ns = 0;

	struct profile *prof = tracker->run.prof;
	const struct span words = buffer_span(&tracker->text);
	const uint64_t hash = hash_bytes(words.at, words.len, 0);

	// Files come and go, so the same words are not judged twice.
	if (hash == process->words_hash)
		return;
	process->words_hash = hash;

	AUTO_FREE char *line =
		tracker->keeps_arguments
			? arguments_whole(words)
			: arguments_harmless(
				  words, thread->id.tid,
				  profile_thread_name(prof, process->name));
	const str_id command = intern_command(prof, span_of(line));

	if (command == process->command)
		return;
	process->command = command;
	relabel_process(tracker, thread);
}

void tracker_exec(struct tracker *tracker, struct live_thread *thread,
		  struct span name, uint64_t time_ns)
{
	struct live_process *process = thread->process;

	process->maps_read_ns = 0;
	// A process that is gone before its command line is read has its name.
	process->command = profile_intern(tracker->run.prof, name);
	process->words_hash = 0;
	process->command_fixed_ns = time_ns + COMMAND_SETTLES_NS;
	thread->account.last_sample = (struct observation){ 0 };
	thread->account.unsampled = OBSTACLE_NONE;
	thread->diagnosis_due_ns = 0;
	tracker_rename(tracker, thread, name);
	relabel_process(tracker, thread);
	tracker_follow_command(tracker, thread, time_ns);
}

struct unwound_stack tracker_unwind(struct tracker *tracker,
				    struct live_thread *thread,
				    struct unwind_request request,
				    uint64_t time_ns)
{
	struct live_process *process = thread->process;
	struct unwound_stack found = { 0 };

	request.space = &process->space;
	if (thread->account.exact ||
	    time_ns < process->maps_read_ns + MAPS_LIFE_NS)
		found = live_code_unwind(&tracker->code, thread->id, request);
	// A library that was loaded since also shows as a frame that is false.
	if (thread->account.exact ||
	    (found.all_mapped &&
	     (found.unwind < UNWIND_CUT ||
	      time_ns <= process->maps_read_ns + LEAST_MAPS_LIFE_NS)))
		return found;
	process->maps_read_ns = time_ns;
	live_code_read_maps(&tracker->code, &process->space, thread->id);
	return live_code_unwind(&tracker->code, thread->id, request);
}

static struct live_process *add_process(struct tracker *tracker, pid_t pid,
					pid_t parent, uint64_t time_ns)
{
	struct live_process *process = xcalloc(1, sizeof(*process));
	struct live_process *above = tracker_process(tracker, parent);

	if (above) {
		process->parent = parent;
		process->parent_name = above->name;
		above->children++;
	}
	process->command_fixed_ns = time_ns + COMMAND_SETTLES_NS;
	entry_of(tracker, pid)->process = process;
	if (tracker->code.jit)
		jit_add_process(tracker->code.jit, pid, parent);
	return process;
}

static struct live_thread *add_thread(struct tracker *tracker,
				      struct task_id id, pid_t parent,
				      uint64_t time_ns, bool is_new)
{
	struct live_thread *thread = xcalloc(1, sizeof(*thread));

	thread->id = id;
	thread->process =
		tracker_process(tracker, id.pid)
			?: add_process(tracker, id.pid, parent, time_ns);
	thread->process->listed++;
	thread->process->threads++;
	thread->polled_ns = time_ns;
	thread->is_newborn = is_new;
	account_init(&thread->account, &tracker->run, time_ns, is_new);
	entry_of(tracker, id.tid)->thread = thread;
	vec_push(&tracker->threads, thread);
	tracker->threads_seen++;
	if (tracker->code.jit)
		jit_add_thread(tracker->code.jit, id);
	return thread;
}

void tracker_fork(struct tracker *tracker, const struct live_thread *parent,
		  struct task_id id, uint64_t time_ns)
{
	struct live_thread *thread =
		add_thread(tracker, id, parent->id.pid, time_ns, true);

	thread->creator = parent->id.tid;
	if (thread->process != parent->process) {
		thread->process->command = parent->process->command;
		thread->process->words_hash = parent->process->words_hash;
		address_space_copy(&thread->process->space,
				   &parent->process->space);
	}
	tracker_rename(
		tracker, thread,
		profile_thread_name(tracker->run.prof, parent->account.thread));
	tracker_follow_sibling(tracker, thread);
	account_switch(&thread->account, time_ns, STATE_RUNNABLE);
}

static void tell_parent(struct tracker *tracker,
			const struct live_process *child, uint64_t alive_ns,
			uint64_t gone_ns)
{
	struct live_process *parent = tracker_process(tracker, child->parent);

	if (!parent || !parent->children)
		return;
	parent->children--;
	parent->last_exited = child->name;
	vec_each (each, &tracker->threads)
		if ((*each)->process == parent && !(*each)->ended)
			account_child_exit(&(*each)->account, child->name,
					   alive_ns, gone_ns);
}

static void close_thread(struct tracker *tracker, struct live_thread *thread,
			 uint64_t time_ns)
{
	thread->ended = true;
	thread->process->threads--;
	account_close(&thread->account, time_ns);
	entry_of(tracker, thread->id.tid)->thread = NULL;
	tracker->last_end_ns = MAX(tracker->last_end_ns, time_ns);
}

void tracker_end_thread(struct tracker *tracker, struct live_thread *thread,
			uint64_t alive_ns, uint64_t gone_ns)
{
	if (thread->ended)
		return;
	close_thread(tracker, thread, (alive_ns + gone_ns) / 2);
	if (!thread->process->threads)
		tell_parent(tracker, thread->process, alive_ns, gone_ns);
}

void tracker_close(struct tracker *tracker, uint64_t time_ns)
{
	vec_each (each, &tracker->threads)
		if (!(*each)->ended)
			close_thread(tracker, *each, time_ns);
}

static void free_thread(struct tracker *tracker, struct live_thread *thread)
{
	struct live_process *process = thread->process;

	if (!--process->listed) {
		entry_of(tracker, thread->id.pid)->process = NULL;
		address_space_clear(&process->space);
		free(process);
	}
	if (thread->clock_fd > 0)
		close(thread->clock_fd);
	account_clear(&thread->account);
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

void tracker_clear(struct tracker *tracker)
{
	vec_each (thread, &tracker->threads)
		free_thread(tracker, *thread);
	vec_clear(&tracker->threads);
	table_clear(&tracker->by_id);
	buffer_clear(&tracker->stack_copy);
	buffer_clear(&tracker->text);
	wait_cache_clear(&tracker->waits);
	live_code_clear(&tracker->code);
	run_account_clear(&tracker->run);
	perf_sampler_free(TAKE(tracker->perf));
	tracker->timer = NULL;
	timer_sampler_free(TAKE(tracker->library));
	call_counter_free(TAKE(tracker->calls));
}

struct live_thread *tracker_adopt_thread(struct tracker *tracker,
					 struct task_id id)
{
	struct live_thread *thread = tracker_thread(tracker, id.tid);
	struct task_status status;
	struct schedstat counters = { 0 };

	if (thread || !proc_status(id, &status))
		return thread;
	proc_schedstat(id, &counters);

	// One that has appeared during the run is at least as old as its
	// counters say.
	const uint64_t now_ns = monotonic_ns();
	const uint64_t age_ns = counters.run_ns + counters.delay_ns;
	const bool is_new =
		tracker->round && age_ns <= now_ns - tracker->run.start_ns;

	uint64_t born_ns = is_new ? now_ns - age_ns : now_ns;

	// If it is older still, it has been waiting.
	if (is_new && born_ns > status.start_ns + PROC_TICK_NS)
		born_ns = MAX(status.start_ns + PROC_TICK_NS / 2,
			      tracker->run.start_ns);
	thread = add_thread(tracker, id, status.parent, born_ns, is_new);
	thread->polled_ns = now_ns;
	if (!is_new)
		account_counters(&thread->account, now_ns, &counters, false);
	tracker_rename(tracker, thread, span_of(status.name));
	if (thread->process->listed == 1) {
		if (!is_new)
			unseen_leave_out_past(tracker, id.pid);
		thread->process->start_stack = status.start_stack;
		tracker_follow_command(tracker, thread, 0);
		live_code_read_maps(&tracker->code, &thread->process->space,
				    id);
	}
	return thread;
}

struct live_thread *tracker_adopt_departed(struct tracker *tracker,
					   const struct live_event *sample)
{
	const struct live_process *process =
		tracker_process(tracker, sample->id.pid);
	const struct task_entry key = { .id = sample->id.tid };
	const uint64_t born_ns =
		subtract_saturating(sample->time_ns, sample->sample.cpu_ns);

	if (!process || !process->threads ||
	    table_find_before(&tracker->by_id, &key, thread) != TABLE_NONE)
		return NULL;

	struct live_thread *thread =
		add_thread(tracker, sample->id, 0,
			   MAX(born_ns, tracker->run.start_ns), true);

	thread->has_departed = true;
	relabel(tracker, thread,
		profile_thread(
			tracker->run.prof,
			profile_thread_name(tracker->run.prof, process->name),
			sample->id.tid));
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

			if (!tracker_thread(tracker, id.tid) &&
			    tracker_adopt_thread(tracker, id))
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

void tracker_adopt_kin(struct tracker *tracker,
		       const struct live_thread *thread,
		       const struct task_status *status)
{
	AUTO_VEC u32_vec children = { 0 };

	proc_children(thread->id, &children);
	vec_each (pid, &children) {
		if (!tracker_process(tracker, (pid_t)*pid))
			tracker_adopt(tracker, (pid_t)*pid);
	}
	// An equal count may hide an exit and a birth. That shows at the next
	// poll of a thread that runs on.
	if (((status->blocked && status->threads > 1) ||
	     status->threads != thread->process->threads) &&
	    thread->process->listed_round != tracker->round) {
		thread->process->listed_round = tracker->round;
		tracker_adopt(tracker, thread->id.pid);
	}
}
