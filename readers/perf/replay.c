#include "readers/perf/replay.h"

#include "readers/perf/elapsed.h"
#include "readers/perf/health.h"
#include "readers/perf/stacks.h"

struct replay {
	struct profile *prof;
	struct header *header;
	uint32_t run;
	struct tasks tasks;
	struct maps maps;
	struct stacks *stacks;
	struct elapsed elapsed;
	struct health health;

	// The first and the latest real time stamp.
	uint64_t start_ns, now_ns;
	uint64_t samples, threads, clock_ns, bad_records;
	bool saw_whole_cpus;
};

struct replay *replay_new(struct reading *reading, struct header *header,
			  struct origin origin)
{
	struct replay *replay = xcalloc(1, sizeof(*replay));

	replay->prof = replay->tasks.prof = reading->prof;
	replay->header = header;
	replay->run = origin.run;
	replay->maps = (struct maps){ .tasks = &replay->tasks,
				      .header = header,
				      .recorded_ns = origin.recorded_ns,
				      .beside = origin.beside };
	replay->stacks = stacks_new(&replay->maps, reading->unwinder);
	replay->elapsed =
		(struct elapsed){ .tasks = &replay->tasks,
				  .attrs = &header->attrs,
				  .run = reading->prof->detail.runs ? origin.run
								    : 0 };
	return replay;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	stacks_free(replay->stacks);
	maps_clear(&replay->maps);
	tasks_clear(&replay->tasks);
	health_clear(&replay->health);
	free(replay);
}

static uint64_t since_start(const struct replay *replay,
			    const struct item *item)
{
	return item->time_ns - MIN(item->time_ns, replay->start_ns);
}

static bool follows_switches(const struct replay *replay,
			     const struct item *item)
{
	return replay->header->attrs.has_switch_records &&
	       time_is_real(item->time_ns);
}

static void count_thread(struct replay *replay, struct thread *thread)
{
	replay->threads += !thread->was_counted;
	thread->was_counted = true;
}

static uint32_t context_of(struct replay *replay, struct thread *thread,
			   const struct sample *sample, enum unwind unwind)
{
	if (thread->context && thread->context_attr == sample->attr &&
	    thread->context_unwind == unwind)
		return thread->context;

	struct attrs *attrs = &replay->header->attrs;
	struct attr *attr = &attrs->list.at[sample->attr];

	if (!attr->event)
		attrs_make_event(attrs, attr, replay->prof);
	count_thread(replay, thread);
	replay->saw_whole_cpus |= !thread->tid;

	const struct context context = {
		.period = attr->role == ROLE_OFF_CPU ? 0 : attr->period,
		.event = attr->event,
		.run = replay->elapsed.run,
		.thread = thread_label(&replay->tasks, thread),
		.unwind = unwind
	};

	thread->context_attr = sample->attr;
	thread->context_unwind = unwind;
	thread->context = profile_context(replay->prof, &context);
	return thread->context;
}

static void watch_startup(struct replay *replay, struct process *process,
			  const struct sample *sample)
{
	if (item_mode(&sample->item) == MODE_KERNEL) {
		if (!process->kernel_samples++)
			process->kernel_since_ns = sample->item.time_ns;
	} else if (process->is_starting &&
		   maps_is_in_loader(&replay->maps, process->space,
				     sample->ip)) {
		health_loading(&replay->health, process);
	} else {
		process->is_starting = false;
		process->kernel_samples = 0;
	}
}

static void watch_clock(struct replay *replay, struct thread *thread,
			const struct attr *attr, const struct sample *sample)
{
	const bool is_cpu_time =
		follows_switches(replay, &sample->item) && thread->tid > 0;
	const uint64_t asked_ns = attr->period;

	replay->clock_ns = add_saturating(replay->clock_ns, sample->period);
	if (sample->period > asked_ns && asked_ns)
		replay->health.made_up_ticks += sample->period / asked_ns - 1;
	// All CPUs share the idle task's id, so its gaps mean nothing.
	if (thread->tid <= 0 || !(attr->sample_type & SAMPLE_TIME))
		return;
	health_tick(&replay->health, thread,
		    is_cpu_time
			    ? elapsed_cpu_ns(thread,
					     since_start(replay, &sample->item))
			    : sample->item.time_ns,
		    is_cpu_time, sample->period);
}

// A clock's sample stands for its period. One of cycles stands for the time
// that the thread has run since its last.
static uint64_t running_ns(const struct thread *thread, const struct attr *attr,
			   const struct sample *sample, uint64_t time_ns)
{
	if (attr_is_clock(attr))
		return sample->period;

	const uint64_t cpu_ns = elapsed_cpu_ns(thread, time_ns);

	return cpu_ns - MIN(cpu_ns, thread->timeline.charged_ns);
}

static void add_to_wall(struct replay *replay, struct thread *thread,
			const struct sample *sample, struct trace trace,
			uint64_t time_ns)
{
	const struct attr *attr = &replay->header->attrs.list.at[sample->attr];

	if (attr->role == ROLE_RUNNING)
		elapsed_charge(&replay->elapsed, thread, STATE_RUNNING, trace,
			       time_ns,
			       running_ns(thread, attr, sample,
					  since_start(replay, &sample->item)));
	else if (attr->role == ROLE_OFF_CPU)
		elapsed_charge(&replay->elapsed, thread, STATE_BLOCKED, trace,
			       time_ns, sample->period);
}

static void add_rows(struct replay *replay, struct thread *thread,
		     const struct sample *sample)
{
	const struct attrs *attrs = &replay->header->attrs;
	struct space *space = thread_process(&replay->tasks, thread)->space;
	const struct trace trace =
		stacks_of_sample(replay->stacks, space, sample);
	const uint64_t time_ns = time_is_real(sample->item.time_ns)
					 ? since_start(replay, &sample->item)
					 : TIME_UNKNOWN;

	profile_add(
		replay->prof,
		&(struct row){ time_ns,
			       trace.stack,
			       context_of(replay, thread, sample, trace.unwind),
			       { .samples = 1, .weight = sample->period } });
	if (attrs->has_switch_records ||
	    (attrs->has_off_cpu && attrs->has_clock))
		add_to_wall(replay, thread, sample, trace, time_ns);
}

// A deferred chain ends in a marker and a cookie; zero for any other.
static uint64_t cookie_of(const struct sample *sample)
{
	const uint64_t *end = sample->words + sample->chain_len;

	return sample->chain_len >= 2 && end[-2] == CHAIN_USER_DEFERRED
		       ? end[-1]
		       : 0;
}

// The sample with `user_chain` in place of its cookie, for the caller to free.
static struct sample *join_chains(const struct sample *sample,
				  struct cursor user_chain)
{
	const size_t kept = sample->chain_len - 1U;
	const size_t len = kept + cursor_left(&user_chain) / sizeof(uint64_t);
	struct sample *joined =
		xcalloc(1, sizeof(*joined) + len * sizeof(uint64_t));

	memcpy(joined, sample, sizeof(*joined) + kept * sizeof(uint64_t));
	joined->words[kept - 1] = CHAIN_USER;
	for (size_t i = kept; i < len; i++)
		joined->words[i] = cursor_u64(&user_chain);
	joined->chain_len = (uint16_t)len;
	joined->register_count = joined->stack_bytes = joined->abi = 0;
	return joined;
}

// Adds the samples that a thread has put off; those with the cookie get the
// chain.
static void add_deferred(struct replay *replay, struct thread *thread,
			 uint64_t cookie, struct cursor user_chain)
{
	for (size_t at = 0; at < thread->deferred.len;) {
		const struct sample *sample =
			(const struct sample *)(thread->deferred.at + at);
		AUTO_FREE struct sample *joined =
			cookie == cookie_of(sample)
				? join_chains(sample, user_chain)
				: NULL;

		add_rows(replay, thread, joined ?: sample);
		at += sample->item.size;
	}
	buffer_clear(&thread->deferred);
}

static void give_up_deferred(struct replay *replay, struct thread *thread)
{
	add_deferred(replay, thread, 0, cursor_over(span_of(""), 0, false));
}

static void defer(struct replay *replay, struct thread *thread,
		  const struct sample *sample)
{
	// Enough for seconds in one system call.
	enum {
		MOST_BYTES = 4 << 20
	};

	if (thread->deferred.len > MOST_BYTES)
		give_up_deferred(replay, thread);
	buffer_append(&thread->deferred, sample, sample->item.size);
}

static void play_sample(struct replay *replay, const struct sample *sample)
{
	const struct item *item = &sample->item;
	const struct attrs *attrs = &replay->header->attrs;
	const struct attr *attr = &attrs->list.at[sample->attr];
	struct thread *thread =
		tasks_thread(&replay->tasks, item->pid, item->tid);
	struct process *process = thread_process(&replay->tasks, thread);

	replay->samples++;
	if (attr->role != ROLE_OFF_CPU && follows_switches(replay, item)) {
		elapsed_see(thread, since_start(replay, item));
		if (attr->role == ROLE_SWITCH)
			thread->timeline.wait = stacks_of_user(
				replay->stacks, process->space, sample);
	}
	if (attr->role == ROLE_RUNNING || attrs->list.len == 1)
		watch_startup(replay, process, sample);
	if (attr->role == ROLE_RUNNING && attr_is_clock(attr))
		watch_clock(replay, thread, attr, sample);
	if (cookie_of(sample))
		defer(replay, thread, sample);
	else
		add_rows(replay, thread, sample);
}

static void play_deferred_chain(struct replay *replay, const struct item *item,
				struct cursor *in)
{
	const uint64_t cookie = cursor_u64(in);
	const struct cursor chain = cursor_sub(
		in, multiply_saturating(cursor_u64(in), sizeof(uint64_t)));

	if (!cursor_failed(in))
		add_deferred(replay,
			     tasks_thread(&replay->tasks, item->pid, item->tid),
			     cookie, chain);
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

	struct thread *thread = tasks_thread(&replay->tasks, pid, tid);
	struct process *process = thread_process(&replay->tasks, thread);

	thread_rename(thread, profile_intern(replay->prof, name));
	if (!(item->misc & MISC_COMM_EXEC))
		return;
	give_up_deferred(replay, thread);
	tasks_exec(&replay->tasks, process);
	health_exec(process);
	// Another thread may have taken over the id of one that has ended.
	thread->timeline.has_ended = false;
	if (follows_switches(replay, item))
		elapsed_see(thread, since_start(replay, item));
}

// The body of a FORK or an EXIT.
struct task_ids {
	int32_t pid, parent_pid, tid, parent_tid;
};

static struct task_ids read_task_ids(struct cursor *in)
{
	struct task_ids ids = { .pid = (int32_t)cursor_u32(in) };

	ids.parent_pid = (int32_t)cursor_u32(in);
	ids.tid = (int32_t)cursor_u32(in);
	ids.parent_tid = (int32_t)cursor_u32(in);
	return ids;
}

static void end_thread(struct replay *replay, struct thread *thread,
		       uint64_t time_ns)
{
	give_up_deferred(replay, thread);
	elapsed_end(&replay->elapsed, thread, time_ns);
}

static void play_fork(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	const struct task_ids ids = read_task_ids(in);
	struct tasks *tasks = &replay->tasks;

	// A synthesized one is followed by the task's own name and maps.
	if (cursor_failed(in) || item->misc & MISC_FORK_SYNTHESIZED)
		return;

	const str_id name =
		tasks_thread(tasks, ids.parent_pid, ids.parent_tid)->name;
	struct thread *thread = tasks_thread(tasks, ids.pid, ids.tid);

	// The id may have been in use before.
	end_thread(replay, thread, since_start(replay, item));
	*thread = (struct thread){ .tid = ids.tid,
				   .process = thread->process,
				   .name = name };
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
	const struct task_ids ids = read_task_ids(in);

	if (cursor_failed(in))
		return;

	struct thread *thread = tasks_thread(&replay->tasks, ids.pid, ids.tid);

	end_thread(replay, thread, since_start(replay, item));
	if (ids.pid == ids.tid)
		health_exit(&replay->health,
			    thread_process(&replay->tasks, thread),
			    item->time_ns);
}

static void play_switch(struct replay *replay, const struct item *item,
			struct cursor *in)
{
	const enum state waiting = item->misc & MISC_SWITCH_PREEMPTED
					   ? STATE_RUNNABLE
					   : STATE_BLOCKED;

	// The other task of a CPU-wide switch has a record of its own.
	if (item->type == RECORD_SWITCH_CPU_WIDE) {
		cursor_skip(in, 2 * sizeof(int32_t));
		replay->saw_whole_cpus = true;
	}
	if (!follows_switches(replay, item))
		return;

	struct thread *thread =
		tasks_thread(&replay->tasks, item->pid, item->tid);

	count_thread(replay, thread);
	elapsed_switch(&replay->elapsed, thread, since_start(replay, item),
		       item->misc & MISC_SWITCH_OUT ? waiting : STATE_RUNNING);
}

static void play_loss(struct replay *replay, const struct item *item,
		      struct cursor *in)
{
	health_read_loss(&replay->health, item, in);
}

static void play_throttle(struct replay *replay, const struct item *item,
			  struct cursor *in)
{
	health_read_throttle(&replay->health, item, in);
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

void replay_item(struct replay *replay, const struct item *item)
{
	// simpleperf dates a map of JIT code from when that was compiled, which
	// may be hours before the run.
	if (time_is_real(item->time_ns) && item->type != RECORD_MMAP2) {
		replay->start_ns = replay->start_ns ?: item->time_ns;
		replay->now_ns = MAX(replay->now_ns, item->time_ns);
	}
	if (item->type == RECORD_SAMPLE) {
		play_sample(replay, (const struct sample *)item);
		return;
	}

	const struct notice *notice = (const struct notice *)item;
	struct cursor in =
		cursor_over((struct span){ notice->body, notice->len }, 0,
			    replay->header->big_endian);

	players[item->type](replay, item, &in);
	replay->bad_records += cursor_failed(&in);
}

static void report_clocks(const struct replay *replay, struct facts *facts_out)
{
	if (replay->now_ns > replay->start_ns)
		fact_set(facts_out, FACT_WALL_NS,
			 replay->now_ns - replay->start_ns);
	if (replay->elapsed.cpu_ns) {
		fact_set(facts_out, FACT_CPU_NS, replay->elapsed.cpu_ns);
	} else if (replay->clock_ns) {
		fact_set(facts_out, FACT_CPU_NS, replay->clock_ns);
		fact_set(facts_out, FACT_CPU_IS_SAMPLED, 1);
	}
}

void replay_finish(struct replay *replay)
{
	struct attrs *attrs = &replay->header->attrs;
	struct facts *facts = profile_facts(replay->prof, replay->run);

	attrs_settle(attrs);
	vec_each (thread, &replay->tasks.threads)
		end_thread(replay, thread, replay->now_ns - replay->start_ns);
	maps_finish(&replay->maps);
	// Even a profile without samples can say what it was measuring.
	if (!replay->samples && attrs->list.len)
		attrs_make_event(attrs, attrs->list.at, replay->prof);
	report_clocks(replay, facts);
	health_report(&replay->health, facts);
	fact_set(facts, FACT_SAMPLES, replay->samples);
	if (replay->threads)
		fact_set(facts, FACT_THREADS, replay->threads);
	if (replay->bad_records)
		fact_add(facts, FACT_BAD_RECORDS, replay->bad_records);
	if (replay->saw_whole_cpus)
		fact_set(facts, FACT_SYSTEM_WIDE, 1);
	if (attrs_exclude_kernel(attrs))
		fact_set(facts, FACT_KERNEL_EXCLUDED, 1);
}
