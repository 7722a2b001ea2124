#include "readers/live/ledger.h"

#define KERNEL_NAME "[kernel]"

enum {
	// Looks are at most 1.5 ticks apart, so a wait this long is caught
	// unless the recorder is held up.
	LONG_WAIT_TICKS = 2,
	// A stack that has to stand for more than this is marked as a guess.
	THIN_EVIDENCE_TICKS = 8,
	// A pool this large no longer waits for a sample.
	OVERDUE_TICKS = 20,
	MOST_CREDIT_PERIODS = 4,
};

void ledger_init(struct ledger *ledger, struct books *books, uint64_t time_ns,
		 bool is_new)
{
	*ledger = (struct ledger){ .books = books,
				   .state = STATE_RUNNABLE,
				   .since_ns = time_ns,
				   .has_counters = is_new };
}

void ledger_clear(struct ledger *ledger)
{
	vec_clear(&ledger->long_waits);
	vec_clear(&ledger->short_waits);
}

static struct place guessed(struct place place)
{
	if (place.unwind != UNWIND_NONE && place.unwind < UNWIND_CUT)
		place.unwind = UNWIND_GUESSED;
	return place;
}

static struct place under_kernel(struct profile *prof, struct place place)
{
	const str_id name = profile_string(prof, KERNEL_NAME);
	const uint32_t module = profile_module(
		prof, &(struct module){ .kind = MODULE_NAMED, .path = name });
	const uint32_t function = profile_function(
		prof, &(struct function){ .name = name, .module = name });
	const uint32_t frame =
		profile_frame(prof, &(struct frame){ .function = function });

	place.stack = profile_stack(prof, place.stack,
				    profile_named(prof, module, frame));
	return place;
}

static void add_row(struct ledger *ledger, enum state state, struct place place,
		    struct cost cost)
{
	struct books *books = ledger->books;
	const struct context context = { .event = books->event,
					 .run = books->run,
					 .thread = ledger->thread,
					 .syscall = place.syscall,
					 .state = state,
					 .unwind = place.unwind };
	const struct row row = {
		.time_ns = books->slice_start_ns,
		.stack = place.stack ? place.stack
				     : profile_no_stack(books->prof),
		.context = profile_context(books->prof, &context),
		.cost = cost
	};

	profile_add(books->prof, &row);
	if (state == STATE_RUNNING)
		books->running_ns += cost.weight;
}

// Measured time counts as the samples that would have fallen in it.
static void charge(struct ledger *ledger, enum state state, struct place place,
		   uint64_t ns)
{
	const uint64_t period_ns = ledger->books->period_ns;
	const uint64_t before_ns = ledger->charged_ns[state] + period_ns / 2;

	if (!ns)
		return;
	ledger->charged_ns[state] += ns;
	add_row(ledger, state, place,
		(struct cost){ .samples = (before_ns + ns) / period_ns -
					  before_ns / period_ns,
			       .weight = ns });
}

static uint64_t take(uint64_t *ns)
{
	const uint64_t taken = *ns;

	*ns = 0;
	return taken;
}

// Consumes the time up to `time_ns`, and returns its length.
static uint64_t pass_to(struct ledger *ledger, uint64_t time_ns)
{
	const uint64_t before_ns = ledger->since_ns;

	ledger->since_ns = MAX(time_ns, before_ns);
	return ledger->since_ns - before_ns;
}

static bool wait_is_long(const struct ledger *ledger, uint64_t time_ns)
{
	const uint64_t ticks =
		ledger->wait.caught ? LONG_WAIT_TICKS : OVERDUE_TICKS;

	return time_ns >=
	       ledger->wait.start_ns + ticks * ledger->books->tick_ns;
}

static void end_wait(struct ledger *ledger, uint64_t time_ns)
{
	const struct place place = ledger->wait.place;
	const uint64_t ns = pass_to(ledger, time_ns);

	if (wait_is_long(ledger, ledger->since_ns)) {
		vec_push(&ledger->long_waits, (struct claim){ place, ns });
		return;
	}
	ledger->pool_ns[STATE_BLOCKED] += ns;
	if (ledger->wait.caught)
		vec_push(&ledger->short_waits,
			 (struct claim){ place, MAX(ledger->wait.looks, 1) });
}

static void pool_until(struct ledger *ledger, uint64_t time_ns)
{
	const uint64_t ns = pass_to(ledger, time_ns);

	ledger->pool_ns[ledger->state] += ns;
	if (ledger->state == STATE_RUNNABLE)
		ledger->delay_owed_ns -= (int64_t)ns;
}

static void enter(struct ledger *ledger, enum state state)
{
	ledger->state = state;
	memset(&ledger->wait, 0, sizeof(ledger->wait));
	ledger->wait.start_ns = ledger->since_ns;
}

void ledger_switch(struct ledger *ledger, uint64_t time_ns, enum state state)
{
	if (ledger->state == STATE_BLOCKED)
		end_wait(ledger, time_ns);
	else
		pool_until(ledger, time_ns);
	enter(ledger, state);
	ledger->exact = true;
}

void ledger_sighting(struct ledger *ledger, uint64_t time_ns)
{
	if (!ledger->exact && ledger->state != STATE_BLOCKED)
		ledger->state = STATE_RUNNING;
	ledger_switch(ledger, time_ns, STATE_RUNNING);
}

void ledger_lose_switches(struct ledger *ledger, uint64_t time_ns)
{
	if (!ledger->exact)
		return;
	ledger_switch(ledger, time_ns, STATE_RUNNING);
	ledger->exact = ledger->has_counters = false;
	ledger->run_owed_ns = ledger->delay_owed_ns = 0;
}

bool ledger_moved(const struct ledger *ledger, const struct schedstat *counters)
{
	return !ledger->has_counters ||
	       counters->turns != ledger->counters.turns ||
	       counters->run_ns != ledger->counters.run_ns;
}

// As much of a debt as there is room for.
static uint64_t payable(int64_t owed_ns, uint64_t room_ns)
{
	return owed_ns > 0 ? MIN((uint64_t)owed_ns, room_ns) : 0;
}

static uint64_t unaccounted(const struct ledger *ledger, uint64_t time_ns)
{
	return time_ns - MIN(time_ns, ledger->since_ns);
}

// With no switch records, the time that the totals do not explain was blocked.
static void infer_switches(struct ledger *ledger, uint64_t time_ns,
			   bool blocked)
{
	const uint64_t run_ns =
		payable(ledger->run_owed_ns, unaccounted(ledger, time_ns));

	if (ledger->state == STATE_BLOCKED) {
		const uint64_t off_ns = unaccounted(ledger, time_ns) - run_ns;
		const uint64_t sure_ns =
			MIN(unaccounted(ledger, ledger->counted_ns), off_ns);

		// Between two waits, either is as likely to have had the rest.
		end_wait(ledger,
			 ledger->since_ns +
				 (blocked ? (sure_ns + off_ns) / 2 : off_ns));
	} else {
		ledger->state = STATE_RUNNABLE;
		pool_until(
			ledger,
			ledger->since_ns +
				payable(ledger->delay_owed_ns,
					unaccounted(ledger, time_ns) - run_ns));
	}
	ledger->state = STATE_RUNNING;
	ledger->run_owed_ns -= (int64_t)run_ns;
	pool_until(ledger, ledger->since_ns + run_ns);
	enter(ledger, blocked ? STATE_BLOCKED : STATE_RUNNING);
}

void ledger_count(struct ledger *ledger, uint64_t time_ns,
		  const struct schedstat *counters, bool blocked)
{
	const bool moved = ledger_moved(ledger, counters);

	if (ledger->has_counters) {
		ledger->run_owed_ns +=
			(int64_t)(counters->run_ns - ledger->counters.run_ns);
		ledger->delay_owed_ns += (int64_t)(counters->delay_ns -
						   ledger->counters.delay_ns);
	}
	ledger->counters = *counters;
	ledger->has_counters = true;
	if (!ledger->exact &&
	    (moved || (blocked && ledger->state != STATE_BLOCKED)))
		infer_switches(ledger, time_ns, blocked);
	ledger->counted_ns = time_ns;
}

// Where only user code is sampled, a sample stands for one period, and a longer
// gap means that the timer fired in the kernel. Each processor has its own
// timer, so a thread that moves gets some samples early: hence the credit.
static uint64_t take_kernel_time(struct ledger *ledger)
{
	const uint64_t period_ns = ledger->books->period_ns;
	uint64_t *pool_ns = &ledger->pool_ns[STATE_RUNNING];
	const uint64_t user_ns = MIN(*pool_ns, ledger->credit_ns + period_ns);
	const uint64_t kernel_ns = *pool_ns - user_ns;

	ledger->credit_ns = MIN(ledger->credit_ns + period_ns - user_ns,
				MOST_CREDIT_PERIODS * period_ns);
	if (kernel_ns < period_ns / 2)
		return 0;
	*pool_ns = user_ns;
	return kernel_ns;
}

void ledger_sample(struct ledger *ledger, uint64_t time_ns, struct place place,
		   bool in_kernel)
{
	struct profile *prof = ledger->books->prof;

	ledger_sighting(ledger, time_ns);
	ledger->last_running = place;
	if (!ledger->books->sees_kernel)
		charge(ledger, STATE_RUNNING,
		       under_kernel(prof, guessed(place)),
		       take_kernel_time(ledger));
	add_row(ledger, STATE_RUNNING,
		in_kernel ? under_kernel(prof, place) : place,
		(struct cost){ .samples = 1,
			       .weight =
				       take(&ledger->pool_ns[STATE_RUNNING]) });
	charge(ledger, STATE_RUNNABLE, guessed(place),
	       take(&ledger->pool_ns[STATE_RUNNABLE]));
}

void ledger_catch(struct ledger *ledger, struct place place)
{
	ledger->wait.caught = true;
	ledger->wait.place = place;
}

void ledger_tick(struct ledger *ledger)
{
	ledger->wait.looks += ledger->wait.caught;
}

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t parts)
{
	return part == parts
		       ? whole
		       : MIN(whole, round_to_u64((double)whole * (double)part /
						 (double)parts));
}

// Turns the pool of short waits into claims on time, like those of long waits.
static void share_short_waits(struct ledger *ledger, bool closing)
{
	const uint64_t tick_ns = ledger->books->tick_ns;
	uint64_t *pool_ns = &ledger->pool_ns[STATE_BLOCKED];
	uint64_t looks = 0;

	vec_each (wait, &ledger->short_waits)
		looks += wait->amount;

	const bool thin = *pool_ns > looks * THIN_EVIDENCE_TICKS * tick_ns;

	vec_each (wait, &ledger->short_waits) {
		const uint64_t ns = share_of(*pool_ns, wait->amount, looks);

		vec_push(&ledger->long_waits,
			 (struct claim){ thin ? guessed(wait->place)
					      : wait->place,
					 ns });
		ledger->last_short_wait = wait->place;
		*pool_ns -= ns;
		looks -= wait->amount;
	}
	ledger->short_waits.len = 0;
	if (closing || *pool_ns >= OVERDUE_TICKS * tick_ns)
		vec_push(&ledger->long_waits,
			 (struct claim){ guessed(ledger->last_short_wait),
					 take(pool_ns) });
}

// The end of a wait is spent waiting for a processor, still in the same call.
static void charge_waits(struct ledger *ledger)
{
	uint64_t left_ns = 0;

	vec_each (wait, &ledger->long_waits)
		left_ns += wait->amount;

	uint64_t delay_ns = payable(ledger->delay_owed_ns, left_ns);

	vec_each (wait, &ledger->long_waits) {
		const uint64_t ns =
			MIN(share_of(delay_ns, wait->amount, left_ns),
			    wait->amount);

		charge(ledger, STATE_RUNNABLE, wait->place, ns);
		charge(ledger, STATE_BLOCKED, wait->place, wait->amount - ns);
		ledger->delay_owed_ns -= (int64_t)ns;
		delay_ns -= ns;
		left_ns -= wait->amount;
	}
	ledger->long_waits.len = 0;
}

static void charge_unsampled(struct ledger *ledger, bool closing)
{
	const struct books *books = ledger->books;
	const uint64_t overdue_ns =
		OVERDUE_TICKS * MAX(books->tick_ns, books->period_ns);
	uint64_t *running_ns = &ledger->pool_ns[STATE_RUNNING];
	const struct place last = ledger->exact ? guessed(ledger->last_running)
						: (struct place){ 0 };

	if (!closing && ledger->exact && *running_ns < overdue_ns)
		return;
	if (ledger->exact && !books->sees_kernel &&
	    *running_ns > 2 * books->period_ns)
		charge(ledger, STATE_RUNNING, under_kernel(books->prof, last),
		       take(running_ns));
	charge(ledger, STATE_RUNNING, last, take(running_ns));
	charge(ledger, STATE_RUNNABLE, last,
	       take(&ledger->pool_ns[STATE_RUNNABLE]));
}

void ledger_settle(struct ledger *ledger, uint64_t time_ns)
{
	share_short_waits(ledger, false);
	charge_waits(ledger);
	if (ledger->state != STATE_BLOCKED && ledger->exact)
		pool_until(ledger, time_ns);
	else if (ledger->state == STATE_BLOCKED &&
		 wait_is_long(ledger, time_ns))
		charge(ledger, STATE_BLOCKED, ledger->wait.place,
		       pass_to(ledger, time_ns));
	charge_unsampled(ledger, false);
}

void ledger_close(struct ledger *ledger, uint64_t time_ns)
{
	if (!ledger->exact && ledger->state != STATE_BLOCKED) {
		// The totals were last read about a tick ago. What they left
		// unexplained before that was waits that no look caught.
		pool_until(ledger, MIN(time_ns,
				       ledger->since_ns +
					       LONG_WAIT_TICKS *
						       ledger->books->tick_ns));
		enter(ledger, STATE_BLOCKED);
	}
	if (ledger->state == STATE_BLOCKED)
		end_wait(ledger, time_ns);
	else
		pool_until(ledger, time_ns);
	share_short_waits(ledger, true);
	charge_waits(ledger);
	charge_unsampled(ledger, true);
}
