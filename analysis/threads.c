#include "analysis/threads.h"

#include "model/waits.h"

// An idle thread works for at most this share of its time, and is waited for no
// more than that share.
#define MOST_WORK_SHARE 0.01
#define MOST_AWAITED_SHARE 0.05
// A shorter life gets so few polls that any wait may seem to fill it.
#define LEAST_IDLE_NS (50 * NS_PER_MS)
// In a large pool, threads that each do little may do much of the work between
// them. Then those that ran for this long are not idle.
#define MOST_IDLE_CPU_SHARE 0.1
#define LEAST_WORK_NS (10 * NS_PER_MS)

// One thread, under all its names.
struct thread_life {
	uint64_t id;

	// Not part of the key. Waiting for a CPU is neither work nor rest.
	uint64_t rest_ns, work_ns, running_ns, awaited_ns;
	// Parts of the rest.
	uint64_t queued_ns, slept_ns;
	bool is_first, has_rows;
};

typedef TABLE(struct thread_life) life_table;

void thread_times_clear(struct thread_times *times)
{
	table_clear(&times->threads);
}

bool thread_is_idle(const struct thread_times *times, str_id thread)
{
	const struct thread_time key = { .thread = thread };
	const struct thread_time *found =
		table_get_before(&times->threads, &key, idle);

	return found && found->idle;
}

static bool is_parked(const struct profile *prof, const struct context *context)
{
	return context->state == STATE_BLOCKED &&
	       context_wait_kind(prof, context) == WAIT_PARKED;
}

bool context_is_idle(const struct thread_times *times,
		     const struct profile *prof, const struct context *context)
{
	return thread_is_idle(times, context->thread) ||
	       is_parked(prof, context);
}

uint64_t thread_id_of(const struct profile *prof, str_id thread)
{
	const struct span label = profile_span(prof, thread);
	const size_t name_len = profile_thread_name(prof, thread).len;
	uint64_t id = 0;

	if (span_to_u64(span_after(label, name_len + 1), &id) &&
	    id <= UINT32_MAX)
		return id;
	return (UINT64_C(1) << 32) + thread;
}

uint64_t first_thread_id(const struct profile *prof, uint32_t event,
			 uint32_t run)
{
	uint64_t least = UINT64_MAX;

	for (uint32_t i = 1; i < prof->runs.len; i++)
		if ((!run || i == run) &&
		    fact_known(&prof->runs.at[i].facts, FACT_FIRST_THREAD))
			return fact_get(&prof->runs.at[i].facts,
					FACT_FIRST_THREAD);
	vec_each (context, &prof->contexts)
		if (context->event == event && (!run || context->run == run))
			least = MIN(least, thread_id_of(prof, context->thread));
	return least;
}

static struct thread_life *life_of(life_table *lives, uint64_t id)
{
	const struct thread_life key = { .id = id };

	return table_entry_before(lives, &key, rest_ns);
}

// Where the profile does not say what a wait is for, its leaf may.
static bool is_rest(const struct profile *prof, const struct row *row)
{
	const struct context *context = row_context(prof, row);
	const enum wait_kind kind = context_wait_kind(prof, context);
	const char *leaf =
		function_name(prof, stack_frame(prof, row->stack)->function);

	if (kind != WAIT_UNKNOWN)
		return kind >= WAIT_CONDITION;
	return !strstr(leaf, "lock_wait") && !strstr(leaf, "mutex") &&
	       !strstr(leaf, "rwlock");
}

static void add_to_life(const struct profile *prof, const struct row *row,
			life_table *lives)
{
	const struct context *context = row_context(prof, row);
	const str_id holder = label_value(prof, context->labels, LABEL_HOLDER);
	const enum wait_kind kind = context_wait_kind(prof, context);
	const uint64_t ns = row->cost.weight;
	struct thread_life *life =
		life_of(lives, thread_id_of(prof, context->thread));

	life->has_rows = true;
	if (context->state == STATE_BLOCKED && !holder && is_rest(prof, row))
		life->rest_ns += ns;
	else if (context->state != STATE_RUNNABLE)
		life->work_ns += ns;
	if (kind == WAIT_CONDITION && !holder)
		life->queued_ns += ns;
	if (kind == WAIT_TIMER)
		life->slept_ns += ns;
	if (context->state <= STATE_RUNNING)
		life->running_ns += ns;
	if (holder)
		life_of(lives, thread_id_of(prof, holder))->awaited_ns += ns;
}

static bool seems_idle(const struct thread_life *life)
{
	const double ns = (double)(life->rest_ns + life->work_ns);
	// A semaphore may be a lock, as Python's are. A sleep between longer
	// waits for one is the thread's turn, and no rest.
	const uint64_t turns_ns =
		life->queued_ns > life->slept_ns ? life->slept_ns : 0;

	return !life->is_first && life->rest_ns >= LEAST_IDLE_NS &&
	       (double)(life->work_ns + turns_ns) <= MOST_WORK_SHARE * ns &&
	       (double)life->awaited_ns <= MOST_AWAITED_SHARE * ns;
}

static void find_idle(const struct profile *prof, life_table *lives,
		      struct thread_times *times)
{
	uint64_t running_ns = 0, most_running_ns = UINT64_MAX;

	vec_each (life, lives)
		running_ns += seems_idle(life) ? life->running_ns : 0;
	if ((double)running_ns >
	    MOST_IDLE_CPU_SHARE * (double)times->state_ns[STATE_RUNNING])
		most_running_ns = LEAST_WORK_NS;
	vec_each (life, lives)
		times->count += life->has_rows;
	vec_each (time, &times->threads) {
		const struct thread_life *life =
			life_of(lives, thread_id_of(prof, time->thread));

		time->idle =
			seems_idle(life) && life->running_ns < most_running_ns;
		times->idle_ns += time->idle ? time->ns : time->parked_ns;
	}
}

void thread_times_sum(const struct profile *prof, uint32_t event,
		      struct thread_times *times_out)
{
	AUTO_TABLE life_table lives = { 0 };

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const struct thread_time key = { .thread = context->thread };
		const uint64_t ns = row->cost.weight;

		if (context->event != event)
			continue;

		struct thread_time *time =
			table_entry_before(&times_out->threads, &key, idle);

		time->ns += ns;
		time->parked_ns += is_parked(prof, context) ? ns : 0;
		times_out->state_ns[context->state] += ns;
		times_out->all_ns += ns;
		add_to_life(prof, row, &lives);
	}
	life_of(&lives, first_thread_id(prof, event, 0))->is_first = true;
	vec_each (run, &prof->runs)
		if (fact_known(&run->facts, FACT_FIRST_THREAD))
			life_of(&lives,
				fact_get(&run->facts, FACT_FIRST_THREAD))
				->is_first = true;
	find_idle(prof, &lives, times_out);
}
