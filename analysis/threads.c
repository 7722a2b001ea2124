#include "analysis/threads.h"

enum {
	LEAST_POOL_THREADS = 4
};

// Of an idle thread's life, one wait holds at least this share.
#define IDLE_SHARE 0.95
// A shorter life gets so few looks that any wait may seem to fill it.
#define LEAST_IDLE_NS (50 * NS_PER_MS)

struct thread_wait {
	str_id thread;
	uint32_t stack;

	// Not part of the key.
	uint64_t ns;
};

typedef TABLE(struct thread_wait) wait_table;

void thread_times_clear(struct thread_times *times)
{
	table_clear(&times->threads);
}

static struct thread_time *time_of(struct thread_times *times, str_id thread)
{
	const struct thread_time key = { .thread = thread };

	return table_entry_before(&times->threads, &key, idle);
}

bool thread_is_idle(const struct thread_times *times, str_id thread)
{
	const struct thread_time key = { .thread = thread };
	const uint32_t index = table_find_before(&times->threads, &key, idle);

	return index != TABLE_NONE && times->threads.at[index].idle;
}

static bool fills_its_thread(struct thread_times *times,
			     const struct thread_wait *wait)
{
	return wait->ns >= LEAST_IDLE_NS &&
	       (double)wait->ns >=
		       IDLE_SHARE * (double)time_of(times, wait->thread)->ns;
}

static void find_pools(const struct profile *prof, const wait_table *waits,
		       struct thread_times *times)
{
	AUTO_FREE uint32_t *sleepers =
		xcalloc(prof->stacks.len, sizeof(*sleepers));

	vec_each (wait, waits)
		sleepers[wait->stack] += fills_its_thread(times, wait);
	vec_each (wait, waits) {
		struct thread_time *time = time_of(times, wait->thread);

		if (sleepers[wait->stack] < LEAST_POOL_THREADS ||
		    !fills_its_thread(times, wait))
			continue;
		time->idle = true;
		times->idle_count++;
		times->idle_ns += time->ns;
	}
}

static struct span id_in(const struct profile *prof, str_id thread)
{
	const struct span label = strings_get(&prof->strings, thread);
	const size_t name_len = profile_thread_name(prof, thread).len;

	return name_len < label.len ? span_after(label, name_len) : label;
}

static size_t count_threads(const struct profile *prof,
			    const struct thread_times *times)
{
	SCOPED(strings_clear) struct strings ids = { 0 };

	vec_each (time, &times->threads)
		strings_intern(&ids, id_in(prof, time->thread));
	return strings_count(&ids) - 1;
}

void thread_times_sum(const struct profile *prof, uint32_t event,
		      struct thread_times *times_out)
{
	AUTO_TABLE wait_table waits = { 0 };

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const struct thread_wait wait = { .thread = context->thread,
						  .stack = row->stack };
		const uint64_t ns = row->cost.weight;

		if (context->event != event)
			continue;
		time_of(times_out, context->thread)->ns += ns;
		times_out->state_ns[context->state] += ns;
		times_out->all_ns += ns;
		if (context->state == STATE_BLOCKED)
			table_entry_before(&waits, &wait, ns)->ns += ns;
	}
	find_pools(prof, &waits, times_out);
	times_out->count = count_threads(prof, times_out);
}
