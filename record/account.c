#include "record/account.h"

#include "record/attribution.h"
#include "record/short_waits.h"

// Well beyond the longest pause between polls of an idle thread.
#define UNWATCHED_NS (250 * NS_PER_MS)
#define UNKNOWN_WAITS UINT64_MAX
#define LONGEST_SLICE_NS (64 * FIRST_SLICE_NS)

enum {
	// Polls are at most 1.5 intervals apart, so a wait this long is seen
	// unless the recorder is held up.
	LONG_WAIT_POLLS = 2,
	// A poll is late after so many intervals.
	LATE_POLLS = 10,
	FEW_WAITS = 8,
	// A wait that goes on is written each time it has grown by this part.
	WAIT_GROWTH = 4,
	SLICES_BEFORE_DOUBLING = 600,
};

uint64_t slice_length_ns(uint64_t elapsed_ns)
{
	uint64_t slice_ns = FIRST_SLICE_NS;

	while (slice_ns < LONGEST_SLICE_NS &&
	       elapsed_ns >= SLICES_BEFORE_DOUBLING * slice_ns)
		slice_ns *= 2;
	return slice_ns;
}

void run_account_clear(struct run_account *run)
{
	vec_clear(&run->critical_stacks);
	wait_links_clear(&run->links);
}

void run_account_critical_stack(struct run_account *run, str_id lock,
				uint32_t stack)
{
	vec_extend(&run->critical_stacks, (size_t)lock + 1);
	run->critical_stacks.at[lock] = stack;
}

void account_init(struct thread_account *account, struct run_account *run,
		  uint64_t time_ns, bool is_new)
{
	*account = (struct thread_account){ .run = run,
					    .line = { STATE_RUNNABLE, time_ns },
					    .born_ns = time_ns,
					    .counted_ns = time_ns,
					    .preempted_share = 1,
					    .new_waits = UNKNOWN_WAITS,
					    .has_counters = is_new };
	run->running_at_change_ns = run->running_ns;
	// Threads round differently, so that many short ones add up.
	account->rounding_ns = run->period_ns - 1 - run->rounding_ns;
	run->rounding_ns = (run->rounding_ns + run->period_ns * 618 / 1000) %
			   run->period_ns;
}

void account_clear(struct thread_account *account)
{
	vec_clear(&account->long_waits);
	for (size_t i = 0; i < WAIT_POOLS; i++)
		vec_clear(&account->pools[i].seen);
}

void account_relabel(struct thread_account *account, str_id thread,
		     uint32_t labels)
{
	if (thread == account->thread && labels == account->labels)
		return;
	attribute_waits(account, false);
	account->thread = thread;
	account->labels = labels;
}

static bool wait_is_long(const struct thread_account *account, uint64_t time_ns)
{
	const uint64_t polls =
		account->wait.is_seen ? LONG_WAIT_POLLS : OVERDUE_POLLS;

	return time_ns >=
	       account->wait.start_ns + polls * account->run->poll_ns;
}

static struct past_wait take_wait(struct thread_account *account,
				  uint64_t time_ns)
{
	const uint64_t start_ns = account->line.since_ns;
	const uint64_t end_ns =
		start_ns + timeline_advance(&account->line, time_ns);

	return (struct past_wait){ .seen = account->wait.seen,
				   .start_ns = start_ns,
				   .end_ns = end_ns,
				   .whole_ns = subtract_saturating(
					   end_ns, account->wait.start_ns),
				   .polls = MAX(account->wait.polls, 1) };
}

// Ends a part of a long wait, which goes on.
static void cut_wait(struct thread_account *account, uint64_t time_ns)
{
	if (time_ns > account->line.since_ns)
		vec_push(&account->long_waits, take_wait(account, time_ns));
}

static void end_wait(struct thread_account *account, uint64_t time_ns)
{
	struct past_wait wait = take_wait(account, time_ns);

	wait.ends_in_wake_up = true;
	account->woken_ns = wait.end_ns;
	if (wait_is_long(account, wait.end_ns)) {
		vec_push(&account->long_waits, wait);
		account->ended_in |= 1U << WAIT_POOLS;
		return;
	}

	struct wait_pool *pool = short_waits_pool(account, wait.whole_ns);

	account->ended_in |= 1U << (pool - account->pools);
	pool->ns += wait.end_ns - wait.start_ns;
	pool->polled_ns += account->wait.polled_ns;
	// Without switch records, many may have passed for one.
	if (!account->exact && account->new_waits != UNKNOWN_WAITS)
		wait.whole_ns /= MAX(account->new_waits, 1U);
	if (account->wait.is_seen)
		vec_push(&pool->seen, wait);
}

// For a thread that is running or preempted.
static void measure_until(struct thread_account *account, uint64_t time_ns)
{
	const uint64_t ns = timeline_advance(&account->line, time_ns);

	*(account->has_yielded
		  ? &account->yielded_ns
		  : &account->unassigned_ns[account->line.state]) += ns;
	if (ns >= account->longest_turn_ns) {
		account->longest_turn_ns = ns;
		account->longest_turn_end_ns = account->line.since_ns;
	}
	if (account->line.state == STATE_RUNNABLE)
		account->delay_owed_ns -= (int64_t)ns;
	else
		account->run_owed_ns -= (int64_t)ns;
	if (account->line.state == STATE_RUNNING)
		account->run->measured_ns += ns;
}

static void leave_state(struct thread_account *account, uint64_t time_ns)
{
	if (account->line.state == STATE_BLOCKED)
		end_wait(account, time_ns);
	else
		measure_until(account, time_ns);
}

static void enter(struct thread_account *account, enum state state)
{
	if (state == STATE_BLOCKED)
		account->run->running_at_change_ns = account->run->running_ns;
	account->line.state = state;
	account->has_yielded = false;
	memset(&account->wait, 0, sizeof(account->wait));
	account->wait.start_ns = account->line.since_ns;
}

void account_switch(struct thread_account *account, uint64_t time_ns,
		    enum state state)
{
	leave_state(account, time_ns);
	enter(account, state);
	account->exact = true;
}

void account_seen_running(struct thread_account *account, uint64_t time_ns)
{
	if (!account->exact && account->line.state != STATE_BLOCKED)
		account->line.state = STATE_RUNNING;
	account_switch(account, time_ns, STATE_RUNNING);
}

void account_lose_switches(struct thread_account *account, uint64_t time_ns)
{
	if (account->exact && account->line.state != STATE_BLOCKED)
		account_switch(account, time_ns, STATE_RUNNING);
	if (account->exact)
		account->counted_ns = time_ns;
	account->exact = false;
}

bool account_has_run(const struct thread_account *account,
		     const struct schedstat *counters)
{
	return !account->has_counters ||
	       counters->turns != account->counters.turns ||
	       counters->run_ns != account->counters.run_ns;
}

void account_switch_counts(struct thread_account *account,
			   struct switch_counts counts, uint64_t turns,
			   bool blocked)
{
	const struct switch_counts before = account->switches;
	const double preemptions =
		(double)counts.preemptions - (double)before.preemptions;
	const double switches =
		preemptions + (double)counts.waits - (double)before.waits;
	double all = account->open_switches + switches;
	double preempted = account->open_preemptions + preemptions;

	account->new_waits = counts.waits - before.waits;
	if (account->new_waits)
		account->run->running_at_change_ns = account->run->running_ns;
	account->switches = counts;
	account->open_switches = counts.waits + counts.preemptions >= turns;
	account->open_preemptions =
		blocked || switches <= 0
			? 0
			: account->open_switches * preemptions / switches;
	all -= account->open_switches;
	preempted -= account->open_preemptions;
	if (all > 0)
		account->preempted_share = MIN(MAX(preempted / all, 0.0), 1.0);
}

// With no switch records, the time that the counters leave over was blocked, or
// spent waiting for a CPU after a wake-up.
static void infer_switches(struct thread_account *account, uint64_t time_ns,
			   bool blocked)
{
	const uint64_t pending_ns =
		timeline_pending_ns(&account->line, time_ns);
	const uint64_t run_ns = payable(account->run_owed_ns, pending_ns);
	const uint64_t preempted_ns =
		payable(account->delay_owed_ns,
			MIN(account->preempted_ns, pending_ns - run_ns));
	const uint64_t off_ns = pending_ns - run_ns - preempted_ns;

	if (account->line.state == STATE_BLOCKED) {
		const uint64_t sure_ns =
			MIN(timeline_pending_ns(&account->line,
						account->counted_ns),
			    off_ns);

		// Between two waits, either is as likely to have had the rest.
		end_wait(account,
			 account->line.since_ns +
				 (blocked ? (sure_ns + off_ns) / 2 : off_ns));
	}
	account->preempted_ns -= preempted_ns;
	account->line.state = STATE_RUNNABLE;
	measure_until(account, account->line.since_ns + preempted_ns);
	account->line.state = STATE_RUNNING;
	measure_until(account, account->line.since_ns + run_ns);
	// It has run since the last reading, so what is left from before that
	// was in waits that no poll saw.
	if (blocked && account->new_waits > 1 &&
	    account->new_waits != UNKNOWN_WAITS)
		account->pools->ns +=
			timeline_advance(&account->line, account->counted_ns);
	enter(account, blocked ? STATE_BLOCKED : STATE_RUNNING);
}

// The recorder was held up, and the thread may have waited anywhere meanwhile.
static void infer_unwatched_time(struct thread_account *account,
				 uint64_t time_ns, bool blocked)
{
	if (account->line.state == STATE_BLOCKED)
		end_wait(account, account->counted_ns);
	enter(account, STATE_RUNNING);
	infer_switches(account, time_ns, false);
	cut_wait(account, time_ns);
	enter(account, blocked ? STATE_BLOCKED : STATE_RUNNING);
}

// Whether so long has passed since the last reading that waits which no poll
// saw could matter. Many waits are alike, so those seen can stand for them.
static bool has_missed_waits(const struct thread_account *account,
			     uint64_t time_ns, bool blocked)
{
	const bool was_blocked = account->line.state == STATE_BLOCKED;
	const uint64_t gap_ns =
		subtract_saturating(time_ns, account->counted_ns);
	const uint64_t idle_ns =
		was_blocked ? time_ns - MIN(time_ns, account->wait.start_ns)
			    : 0;

	if (account->new_waits == (blocked && !was_blocked))
		return false;
	return gap_ns > UNWATCHED_NS ||
	       (account->new_waits <= FEW_WAITS &&
		account->new_waits > blocked &&
		gap_ns > LATE_POLLS * account->run->poll_ns +
				 idle_ns / IDLE_BACKOFF);
}

void account_counters(struct thread_account *account, uint64_t time_ns,
		      const struct schedstat *counters, bool blocked)
{
	const bool has_run = account_has_run(account, counters);
	const struct schedstat *before = &account->counters;

	// The counters fall back when another thread execs and takes the id.
	if (account->has_counters && counters->run_ns >= before->run_ns &&
	    counters->delay_ns >= before->delay_ns) {
		const uint64_t delay_ns = counters->delay_ns - before->delay_ns;

		account->run_owed_ns +=
			(int64_t)(counters->run_ns - before->run_ns);
		account->delay_owed_ns += (int64_t)delay_ns;
		if (!account->exact)
			account->preempted_ns += round_to_u64(
				account->preempted_share * (double)delay_ns);
	}
	account->counters = *counters;
	account->has_counters = true;
	if (!account->exact && has_run &&
	    has_missed_waits(account, time_ns, blocked))
		infer_unwatched_time(account, time_ns, blocked);
	else if (!account->exact &&
		 (has_run || (blocked && account->line.state != STATE_BLOCKED)))
		infer_switches(account, time_ns, blocked);
	account->counted_ns = time_ns;
	account->new_waits = UNKNOWN_WAITS;
}

void account_perf_sample(struct thread_account *account, uint64_t time_ns,
			 struct observation seen, bool in_kernel)
{
	account_seen_running(account, time_ns);
	attribute_perf_sample(account, time_ns, seen, in_kernel);
}

void account_timer_sample(struct thread_account *account, uint64_t time_ns,
			  uint64_t cpu_ns, struct observation seen,
			  bool in_kernel)
{
	struct schedstat counters = account->counters;

	// The thread's CPU clock is the first of the scheduler's counters.
	if (account->has_counters && time_ns > account->counted_ns &&
	    cpu_ns > counters.run_ns) {
		counters.run_ns = cpu_ns;
		account_counters(account, time_ns, &counters, false);
	}
	attribute_timer_sample(account, time_ns, seen, in_kernel);
}

void account_wait_seen(struct thread_account *account, struct observation seen)
{
	account->wait.is_seen = true;
	account->wait.seen = seen;
}

void account_begin_reading(struct thread_account *account)
{
	account->ended_in = 0;
}

void account_past_wait_seen(struct thread_account *account,
			    struct observation seen)
{
	for (size_t i = 0; i < WAIT_POOLS; i++)
		if (account->ended_in == 1U << i)
			vec_push(
				&account->pools[i].seen,
				(struct past_wait){ .seen = seen,
						    .end_ns = account->woken_ns,
						    .polls = 1,
						    .ends_in_wake_up = true });
}

void account_holder(struct thread_account *account, uint64_t time_ns,
		    str_id holder, uint32_t stack)
{
	struct observation *seen = &account->wait.seen;
	const bool is_same = holder == seen->holder;

	if (is_same && (!stack || stack == seen->holder_stack))
		return;
	if ((!is_same || seen->holder_stack) && wait_is_long(account, time_ns))
		cut_wait(account, time_ns);
	seen->number = 0;
	seen->holder = holder;
	seen->holder_stack = stack;
}

static bool give_to_child(struct observation *seen, str_id child)
{
	if (!seen->awaits_child || seen->holder)
		return false;
	seen->holder = child;
	return true;
}

static bool give_last_to_child(past_wait_vec *waits, str_id child,
			       uint64_t alive_ns)
{
	struct past_wait *last = waits->len ? &vec_last(waits) : NULL;

	return last && last->ends_in_wake_up && last->end_ns >= alive_ns &&
	       give_to_child(&last->seen, child);
}

void account_child_exit(struct thread_account *account, str_id child,
			uint64_t alive_ns, uint64_t gone_ns)
{
	const uint64_t early_ns =
		subtract_saturating(alive_ns, account->run->poll_ns);

	// Without switch records, the parent may be seen to wake first.
	if (!account->exact &&
	    (give_last_to_child(&account->long_waits, child, early_ns) ||
	     give_last_to_child(&account->pools->seen, child, early_ns)))
		return;
	if (account->line.state != STATE_BLOCKED ||
	    account->wait.start_ns > alive_ns ||
	    !give_to_child(&account->wait.seen, child) ||
	    !wait_is_long(account, gone_ns))
		return;
	// Even a part with no length names the holder of those before it.
	vec_push(&account->long_waits,
		 take_wait(account,
			   account->exact ? gone_ns : account->counted_ns));
	account->wait.seen.holder = account->wait.seen.number = 0;
}

void account_polled(struct thread_account *account, uint64_t gap_ns)
{
	account->wait.polls += account->wait.is_seen;
	account->wait.polled_ns += account->wait.is_seen ? gap_ns : 0;
}

// A recorder that is killed should leave most of a wait that was still going
// on. The parts end with a time step, so that they can be joined again.
static void write_present_wait(struct thread_account *account, uint64_t time_ns)
{
	struct run_account *run = account->run;
	struct observation *seen = &account->wait.seen;
	const uint64_t step_ns =
		run->keeps_step ? run->prof->detail.time_step_ns
				: slice_length_ns(time_ns - run->start_ns);
	const uint64_t until_ns = time_ns - (time_ns - run->start_ns) % step_ns;
	const uint64_t written_ns =
		account->line.since_ns - account->wait.start_ns;

	// If the recorder was held up, the next poll may yet see its stack.
	if (!account->wait.is_seen || !wait_is_long(account, until_ns) ||
	    timeline_pending_ns(&account->line, until_ns) <
		    written_ns / WAIT_GROWTH)
		return;
	if (seen->awaits_child && !seen->holder && !seen->number)
		seen->number = link_new_wait(&run->links, run->prof);
	cut_wait(account, until_ns);
}

void account_settle(struct thread_account *account, uint64_t time_ns)
{
	if (account->line.state == STATE_BLOCKED)
		write_present_wait(account, time_ns);
	else if (account->exact)
		measure_until(account, time_ns);
	attribute_waits(account, false);
	attribute_unsampled(account, false);
}

// The counters do not hold a wait for a CPU that is still going on, so time
// that they leave unexplained is taken for that. The exception is a thread that
// has been waiting between polls.
static void explain_rest(struct thread_account *account, uint64_t time_ns,
			 uint64_t run_ns)
{
	const bool has_short_waits =
		account->switches.waits > account->switches.preemptions + 1;
	const uint64_t most_ns =
		has_short_waits ? LONG_WAIT_POLLS * account->run->poll_ns
				: UNWATCHED_NS;
	const uint64_t end_ns =
		MIN(time_ns, account->line.since_ns + MAX(most_ns, run_ns));

	account->line.state = STATE_RUNNING;
	measure_until(account, MIN(end_ns, account->line.since_ns + run_ns));
	account->line.state = STATE_RUNNABLE;
	measure_until(account, end_ns);
	enter(account, STATE_BLOCKED);
}

// As much of the unexplained time as it ran of its life so far.
static uint64_t likely_run_ns(const struct thread_account *account,
			      uint64_t time_ns)
{
	const uint64_t run_ns = account->counters.run_ns;
	const uint64_t rest_ns =
		timeline_pending_ns(&account->line, account->counted_ns);

	return run_ns ? share_of(subtract_saturating(time_ns,
						     account->counted_ns),
				 run_ns,
				 run_ns + account->counters.delay_ns + rest_ns)
		      : 0;
}

void account_vanish(struct thread_account *account, uint64_t time_ns,
		    uint64_t unseen_ns)
{
	if (account->line.state != STATE_BLOCKED)
		explain_rest(account, time_ns,
			     MAX(unseen_ns, likely_run_ns(account, time_ns)));
}

void account_close(struct thread_account *account, uint64_t time_ns)
{
	// The counter of its running time lags by up to a tick of the kernel's.
	if (!account->exact)
		account_vanish(account, time_ns, account->run->poll_ns);
	leave_state(account, time_ns);
	attribute_waits(account, true);
	attribute_unsampled(account, true);
}
