#include "readers/perf/replay.h"

#include "base/limits.h"
#include "readers/perf/play.h"

#define LEAD ((size_t)8)

struct replay *replay_new(struct reading *reading, struct header *header,
			  struct file_origin origin)
{
	struct replay *replay = xcalloc(1, sizeof(*replay));

	replay->prof = replay->tasks.prof = replay->sums.prof = reading->prof;
	replay->header = header;
	replay->run = origin.run;
	replay->maps = (struct maps){ .tasks = &replay->tasks,
				      .header = header,
				      .unwinder = reading->unwinder,
				      .recorded_ns = origin.recorded_ns,
				      .beside = origin.beside };

	const struct facts *facts = profile_facts(reading->prof, origin.run);

	if (fact_known(facts, FACT_OTHER_MACHINE) &&
	    !fact_get(facts, FACT_OTHER_MACHINE))
		replay->maps.listed_ids =
			(struct listed_ids){ header, reading->unwinder,
					     .recorded_ns =
						     origin.recorded_ns };
	stacks_init(&replay->stacks, &replay->maps);
	replay->elapsed =
		(struct elapsed){ .tasks = &replay->tasks,
				  .sums = &replay->sums,
				  .attrs = &header->attrs,
				  .run = reading->prof->detail.runs ? origin.run
								    : 0 };
	return replay;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	stacks_clear(&replay->stacks);
	sums_clear(&replay->sums);
	maps_clear(&replay->maps);
	tasks_clear(&replay->tasks);
	throttles_clear(&replay->throttles);
	tick_gaps_clear(&replay->tick_gaps);
	vec_clear(&replay->last_periods);
	free(replay);
}

static void play_mmap(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	maps_read_mmap(&replay->maps, item, in);
	health_loading(&replay->health,
		       tasks_process(&replay->tasks, item->pid));
}

static void play_ksymbol(struct replay *replay, const struct item *item,
			 struct cursor *in)
{
	if (item_mode(item) <= MODE_KERNEL)
		maps_read_ksymbol(&replay->maps, in);
}

static void play_comm(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	const int32_t pid = (int32_t)cursor_u32(in);
	const int32_t tid = (int32_t)cursor_u32(in);
	const struct span name = cursor_text(in, cursor_left(in));

	if (cursor_failed(in))
		return;

	struct perf_thread *thread = tasks_thread(&replay->tasks, pid, tid);
	struct perf_process *process = thread_process(&replay->tasks, thread);

	thread_rename(thread, profile_intern(replay->prof, name));
	if (!(item->misc & MISC_COMM_EXEC))
		return;
	give_up_deferred(replay, thread);
	tasks_exec(&replay->tasks, process);
	health_exec(process);
	// Another thread may have taken over the id of one that has ended.
	thread->time.has_ended = false;
	if (follows_switches(replay, item))
		elapsed_see(thread, since_start(replay, item));
}

static void end_thread(struct replay *replay, struct perf_thread *thread,
		       uint64_t time_ns)
{
	give_up_deferred(replay, thread);
	elapsed_end(&replay->elapsed, thread, time_ns);
}

static void play_fork(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	const struct task_ids ids = perf_read_task_ids(in);
	struct tasks *tasks = &replay->tasks;

	// A synthesized one is followed by the task's own name and maps.
	if (cursor_failed(in) || item->misc & MISC_FORK_SYNTHESIZED)
		return;

	const str_id name =
		tasks_thread(tasks, ids.parent_pid, ids.parent_tid)->name;
	struct perf_thread *thread = tasks_thread(tasks, ids.pid, ids.tid);

	// The id may have been in use before.
	end_thread(replay, thread, since_start(replay, item));
	*thread = (struct perf_thread){ .tid = ids.tid,
					.process = thread->process,
					.name = name,
					.is_new = true };
	if (ids.pid != ids.parent_pid)
		tasks_fork(tasks, ids.pid, ids.parent_pid);
	if (follows_switches(replay, item))
		elapsed_switch(&replay->elapsed, thread,
			       since_start(replay, item), STATE_RUNNABLE);
}

// The maps stay: other threads go on, and late samples arrive.
static void play_exit(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	const struct task_ids ids = perf_read_task_ids(in);

	if (cursor_failed(in))
		return;

	struct perf_thread *thread =
		tasks_thread(&replay->tasks, ids.pid, ids.tid);

	end_thread(replay, thread, since_start(replay, item));
	if (ids.pid == ids.tid)
		health_exit(&replay->health,
			    thread_process(&replay->tasks, thread),
			    item->time_ns);
}

static bool was_attached(struct replay *replay,
			 const struct perf_thread *thread)
{
	return table_find(&replay->header->first_threads, &thread->tid) !=
	       TABLE_NONE;
}

// A thread that perf attached to has been waiting until it is first seen on a
// CPU. Returns whether this is one.
static bool begin_open_wait(struct replay *replay, struct perf_thread *thread)
{
	if (thread->time.line.state != STATE_NONE || thread->time.has_ended ||
	    !was_attached(replay, thread))
		return false;
	count_thread(replay, thread);
	elapsed_switch(&replay->elapsed, thread, 0, STATE_BLOCKED);
	return true;
}

static void play_switch(struct replay *replay, const struct item *item,
			struct cursor *in)
{
	// The other task of a CPU-wide switch has a record of its own.
	if (item->type == RECORD_SWITCH_CPU_WIDE) {
		cursor_skip(in, 2 * sizeof(int32_t));
		replay->saw_whole_cpus = true;
	}
	if (!follows_switches(replay, item))
		return;

	struct perf_thread *thread =
		tasks_thread(&replay->tasks, item->pid, item->tid);
	const enum state state = state_after_switch(item->misc);

	count_thread(replay, thread);
	if (thread->throttle)
		throttles_see_switch(&replay->throttles, thread, item->time_ns);
	if (state == STATE_RUNNING && begin_open_wait(replay, thread) &&
	    !since_start(replay, item))
		replay->open_ends = 1;
	replay->waits += state == STATE_BLOCKED;
	elapsed_switch(&replay->elapsed, thread, since_start(replay, item),
		       state);
}

static void play_loss(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	health_read_loss(&replay->health, item, in);
}

static void play_throttle(struct replay *replay, const struct item *item,
			  struct cursor *in)
{
	throttles_read(&replay->throttles, &replay->header->attrs,
		       tasks_thread(&replay->tasks, item->pid, item->tid), item,
		       in);
}

// Each leaves its cursor failed if the record is too short.
static void (*const players[])(struct replay *, const struct item *,
			       struct cursor *) = {
	[RECORD_MMAP] = play_mmap,
	[RECORD_MMAP2] = play_mmap,
	[RECORD_KSYMBOL] = play_ksymbol,
	[RECORD_COMM] = play_comm,
	[RECORD_FORK] = play_fork,
	[RECORD_EXIT] = play_exit,
	[RECORD_SWITCH] = play_switch,
	[RECORD_SWITCH_CPU_WIDE] = play_switch,
	[RECORD_LOST] = play_loss,
	[RECORD_LOST_SAMPLES] = play_loss,
	[RECORD_THROTTLE] = play_throttle,
	[RECORD_UNTHROTTLE] = play_throttle,
	[RECORD_CALLCHAIN_DEFERRED] = play_deferred_chain,
};

bool replay_wants(uint32_t type)
{
	return type < ARRAY_LEN(players) && players[type];
}

static void play_sideband(struct replay *replay,
			  const struct sideband *sideband)
{
	struct cursor in =
		cursor_over((struct span){ sideband->body, sideband->len }, 0,
			    replay->header->big_endian);

	players[sideband->item.type](replay, &sideband->item, &in);
	replay->bad_records += cursor_failed(&in);
}

static void keep_time(struct replay *replay, const struct item *item)
{
	// simpleperf dates a map of JIT code from when that was compiled, which
	// may be hours before the run.
	if (!time_is_real(item->time_ns) || item->type == RECORD_MMAP2)
		return;
	replay->start_ns = replay->start_ns ?: item->time_ns;
	replay->now_ns = MAX(replay->now_ns, item->time_ns);
	maps_advance(&replay->maps, item->time_ns);
}

// A tracepoint's period may be any amount, and so may a wait's.
static const struct sample *with_possible_period(struct replay *replay,
						 struct sample *sample)
{
	const struct attr *attr = &replay->header->attrs.list.at[sample->attr];

	if (attr->type == TYPE_TRACEPOINT || attr->role == ROLE_OFF_CPU ||
	    !time_is_real(sample->item.time_ns))
		return sample;
	if (sample->attr >= replay->last_periods.len)
		vec_extend(&replay->last_periods, (size_t)sample->attr + 1);

	const uint64_t period = possible_period(
		sample->period, since_start(replay, &sample->item),
		&replay->last_periods.at[sample->attr], &replay->odd_periods);

	// A needless write would wait for the reading thread's cache line.
	if (period != sample->period)
		sample->period = period;
	return sample;
}

// Each item passes three stages, some items apart, so that what a stage reads
// has had time to come from memory.
void replay_items(struct replay *replay, struct item *const *items,
		  size_t count)
{
	const bool wants_stacks = replay->prof->detail.stacks;

	for (size_t first = 0; first < count + 2 * LEAD; first++) {
		const size_t second = first - LEAD;
		const size_t third = second - LEAD;

		if (first < count)
			prefetch_bytes(items[first], sizeof(struct sample));
		if (wants_stacks && second < count &&
		    items[second]->type == RECORD_SAMPLE)
			stacks_prefetch(&replay->stacks,
					(const struct sample *)items[second]);
		if (third >= count)
			continue;
		keep_time(replay, items[third]);
		if (items[third]->type == RECORD_SAMPLE)
			play_sample(
				replay,
				with_possible_period(
					replay, (struct sample *)items[third]));
		else
			play_sideband(replay,
				      (const struct sideband *)items[third]);
	}
}

// The file does not say when the recording stopped. If its last record is that
// of the last thread going to sleep, that may have been much later.
static void end_threads(struct replay *replay)
{
	const uint64_t end_ns = replay->now_ns - replay->start_ns;
	bool last_fell_asleep = false, any_is_awake = false;

	vec_each (thread, &replay->tasks.threads) {
		const struct timeline *line = &thread->time.line;

		if (replay->header->attrs.has_switch_records && end_ns)
			begin_open_wait(replay, thread);
		any_is_awake |= line->state == STATE_RUNNING ||
				line->state == STATE_RUNNABLE;
		last_fell_asleep |= line->state == STATE_BLOCKED &&
				    line->since_ns == end_ns;
		end_thread(replay, thread, end_ns);
	}
	replay->open_ends += last_fell_asleep && !any_is_awake &&
			     replay->header->first_threads.len;
}

static void report_clocks(const struct replay *replay, struct facts *facts_out)
{
	if (replay->now_ns > replay->start_ns)
		fact_set(facts_out, FACT_WALL_NS,
			 replay->now_ns - replay->start_ns);
	if (replay->open_ends) {
		fact_set(facts_out, FACT_OPEN_ENDS, replay->open_ends);
		fact_set(facts_out, FACT_WAITS, replay->waits);
	}
	if (replay->elapsed.cpu_ns) {
		fact_set(facts_out, FACT_CPU_NS, replay->elapsed.cpu_ns);
	} else if (replay->clock_ns) {
		fact_set(facts_out, FACT_CPU_NS, replay->clock_ns);
		fact_set(facts_out, FACT_CPU_IS_SAMPLED, 1);
	}
}

struct error *replay_finish(struct replay *replay)
{
	struct attrs *attrs = &replay->header->attrs;
	struct facts *facts = profile_facts(replay->prof, replay->run);

	if (replay->tasks.copied_maps > LIMIT_INHERITED_MAPS)
		return limit_error(LIMIT_INHERITED);
	attrs_assign_roles(attrs);
	end_threads(replay);
	// The cache goes first, so that it does not add to the peak of memory.
	stacks_clear(&replay->stacks);
	sums_flush(&replay->sums);
	maps_finish(&replay->maps);
	// Even a profile without samples can say what it was measuring.
	if (!replay->samples && attrs->list.len)
		attrs_make_event(attrs, attrs->list.at, replay->prof);
	report_clocks(replay, facts);
	health_report(&replay->health, facts);
	throttles_report(&replay->throttles, facts);
	tick_gaps_report(&replay->tick_gaps, facts);
	fact_set(facts, FACT_SAMPLES, replay->samples);
	if (replay->threads)
		fact_set(facts, FACT_THREADS, replay->threads);
	if (replay->bad_records)
		fact_add(facts, FACT_BAD_RECORDS, replay->bad_records);
	if (replay->saw_whole_cpus)
		fact_set(facts, FACT_SYSTEM_WIDE, 1);
	if (replay->odd_periods)
		fact_set(facts, FACT_ODD_PERIODS, replay->odd_periods);
	if (attrs->overwrites)
		fact_set(facts, FACT_OVERWRITES, 1);
	if (attrs->stack_copy_bytes)
		fact_set(facts, FACT_STACK_COPY_BYTES, attrs->stack_copy_bytes);
	if (attrs_exclude_kernel(attrs))
		fact_set(facts, FACT_KERNEL_EXCLUDED, 1);
	return NULL;
}
