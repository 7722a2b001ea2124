#include "readers/perf/play.h"

static uint32_t context_of(struct replay *replay, struct perf_thread *thread,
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

	struct context context = { .period = attr->role == ROLE_OFF_CPU
						     ? 0
						     : attr->period,
				   .event = attr->event,
				   .run = replay->elapsed.run,
				   .unwind = unwind };

	if (!replay->prof->detail.merges_threads)
		thread_identify(&replay->tasks, thread, &context);
	thread->context_attr = sample->attr;
	thread->context_unwind = unwind;
	thread->context = profile_context(replay->prof, &context);
	return thread->context;
}

static void watch_startup(struct replay *replay, struct perf_process *process,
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

static void watch_clock(struct replay *replay, struct perf_thread *thread,
			const struct attr *attr, const struct sample *sample)
{
	const bool is_cpu_time =
		follows_switches(replay, &sample->item) && thread->tid > 0;
	const uint64_t asked_ns = attr->period;

	replay->clock_ns = add_saturating(replay->clock_ns, sample->period);
	if (sample->period > asked_ns && asked_ns)
		replay->health.made_up_ticks += sample->period / asked_ns - 1;
	// All CPUs share the idle task's id, so its gaps mean nothing.
	if (thread->tid <= 0 || !(attr->layout.sample_type & SAMPLE_TIME))
		return;
	replay->health.sampled_births += thread->is_new;
	thread->is_new = false;
	tick_gaps_add(
		&replay->tick_gaps, &thread->last_tick,
		is_cpu_time ? elapsed_cpu_ns(thread,
					     since_start(replay, &sample->item))
			    : sample->item.time_ns,
		is_cpu_time, sample->period);
}

// A clock's sample stands for its period. One of cycles stands for the time
// that the thread has run since its last.
static uint64_t running_ns(const struct perf_thread *thread,
			   const struct attr *attr, const struct sample *sample,
			   uint64_t time_ns)
{
	if (attr_is_clock(attr))
		return sample->period;

	const uint64_t cpu_ns = elapsed_cpu_ns(thread, time_ns);

	return cpu_ns - MIN(cpu_ns, thread->time.charged_ns);
}

static void add_to_wall(struct replay *replay, struct perf_thread *thread,
			const struct sample *sample,
			const struct sample_stack *trace, uint64_t time_ns)
{
	const struct attr *attr = &replay->header->attrs.list.at[sample->attr];

	if (attr->role == ROLE_RUNNING)
		elapsed_add_sample(
			&replay->elapsed, thread, trace, time_ns,
			running_ns(thread, attr, sample,
				   since_start(replay, &sample->item)));
	else if (attr->role == ROLE_OFF_CPU)
		// One that has a time was taken as the wait ended.
		elapsed_add_span(&replay->elapsed, thread, STATE_BLOCKED, trace,
				 time_ns == TIME_UNKNOWN
					 ? time_ns
					 : time_ns -
						   MIN(time_ns, sample->period),
				 sample->period);
}

static void add_rows(struct replay *replay, struct perf_thread *thread,
		     const struct sample *sample)
{
	const struct attrs *attrs = &replay->header->attrs;
	struct space *space = thread_process(&replay->tasks, thread)->space;
	struct sample_stack trace;
	const uint64_t time_ns = time_is_real(sample->item.time_ns)
					 ? since_start(replay, &sample->item)
					 : TIME_UNKNOWN;

	stacks_of_sample(&replay->stacks, space, sample, &trace);
	sums_add(&replay->sums, &trace,
		 context_of(replay, thread, sample, trace.unwind), time_ns,
		 sample->period);
	if (attrs->has_switch_records ||
	    (attrs->has_off_cpu && attrs->has_clock))
		add_to_wall(replay, thread, sample, &trace, time_ns);
}

// A deferred chain ends in a marker and a cookie; zero for any other.
static uint64_t cookie_of(const struct sample *sample)
{
	return sample->is_deferred ? sample->words[sample->chain_len - 1] : 0;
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
static void add_deferred(struct replay *replay, struct perf_thread *thread,
			 uint64_t cookie, struct cursor user_chain)
{
	const struct attr *attrs = replay->header->attrs.list.at;
	struct sample_stack wait = { 0 };

	for (size_t at = 0; at < thread->deferred.len;) {
		const struct sample *sample =
			(const struct sample *)(thread->deferred.at + at);
		AUTO_FREE struct sample *joined =
			cookie == cookie_of(sample)
				? join_chains(sample, user_chain)
				: NULL;

		if (joined)
			sample_find_callers(joined, &attrs[sample->attr]);
		add_rows(replay, thread, joined ?: sample);
		if (joined && attrs[sample->attr].role == ROLE_SWITCH)
			stacks_of_user(
				&replay->stacks,
				thread_process(&replay->tasks, thread)->space,
				joined, &wait);
		at += sample->item.size;
	}
	elapsed_place_waits(&replay->elapsed, thread, cookie, &wait);
	buffer_clear(&thread->deferred);
}

void give_up_deferred(struct replay *replay, struct perf_thread *thread)
{
	add_deferred(replay, thread, 0, cursor_over(span_of(""), 0, false));
}

static void defer(struct replay *replay, struct perf_thread *thread,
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

void play_sample(struct replay *replay, const struct sample *sample)
{
	const struct item *item = &sample->item;
	const struct attrs *attrs = &replay->header->attrs;
	const struct attr *attr = &attrs->list.at[sample->attr];
	struct perf_thread *thread =
		tasks_thread(&replay->tasks, item->pid, item->tid);
	struct perf_process *process = thread_process(&replay->tasks, thread);

	replay->samples++;
	if (thread->throttle)
		throttles_see_sample(&replay->throttles, attrs, thread, sample);
	if (attr->role != ROLE_OFF_CPU && follows_switches(replay, item)) {
		elapsed_see(thread, since_start(replay, item));
		if (attr->role == ROLE_SWITCH) {
			stacks_of_user(&replay->stacks, process->space, sample,
				       &thread->time.wait);
			thread->time.wait_cookie = cookie_of(sample);
		}
	}
	if (attr->role == ROLE_RUNNING || attrs->list.len == 1)
		watch_startup(replay, process, sample);
	if (attr->role == ROLE_RUNNING && attr_is_clock(attr))
		watch_clock(replay, thread, attr, sample);
	// The kernel varies the period of cycles so as to keep that frequency.
	else if (attr->role == ROLE_RUNNING && attr->flags & ATTR_FREQ)
		replay->clock_ns +=
			NS_PER_SECOND / MAX(attr->sample_period, 1U);
	if (cookie_of(sample))
		defer(replay, thread, sample);
	else
		add_rows(replay, thread, sample);
}

void play_deferred_chain(struct replay *replay, const struct item *item,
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
