#include "record/ledger.h"

#include "record/charge.h"

// Well beyond the longest pause between looks at an idle thread.
#define BLIND_SPELL_NS (250 * NS_PER_MS)

enum {
	// Looks are at most 1.5 ticks apart, so a wait this long is caught
	// unless the recorder is held up.
	LONG_WAIT_TICKS = 2,
};

void ledger_init(struct ledger *ledger, struct books *books, uint64_t time_ns,
		 bool is_new)
{
	*ledger = (struct ledger){ .books = books,
				   .state = STATE_RUNNABLE,
				   .since_ns = time_ns,
				   .counted_ns = time_ns,
				   .has_counters = is_new };
	// Threads round differently, so that many short ones add up.
	ledger->rounding_ns = books->period_ns - 1 - books->rounding_ns;
	books->rounding_ns =
		(books->rounding_ns + books->period_ns * 618 / 1000) %
		books->period_ns;
}

void ledger_clear(struct ledger *ledger)
{
	vec_clear(&ledger->long_waits);
	vec_clear(&ledger->short_waits);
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
	if (!ledger->wait.caught)
		return;
	vec_push(&ledger->short_waits,
		 (struct claim){ place, MAX(ledger->wait.looks, 1) });
	ledger->near_kernel = place;
}

static void pool_until(struct ledger *ledger, uint64_t time_ns)
{
	const uint64_t ns = pass_to(ledger, time_ns);

	ledger->pool_ns[ledger->state] += ns;
	if (ledger->state == STATE_RUNNABLE)
		ledger->delay_owed_ns -= (int64_t)ns;
	else
		ledger->run_owed_ns -= (int64_t)ns;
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
	if (ledger->exact && ledger->state != STATE_BLOCKED)
		ledger_switch(ledger, time_ns, STATE_RUNNING);
	if (ledger->exact)
		ledger->counted_ns = time_ns;
	ledger->exact = false;
}

bool ledger_moved(const struct ledger *ledger, const struct schedstat *counters)
{
	return !ledger->has_counters ||
	       counters->turns != ledger->counters.turns ||
	       counters->run_ns != ledger->counters.run_ns;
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
	pool_until(ledger, ledger->since_ns + run_ns);
	enter(ledger, blocked ? STATE_BLOCKED : STATE_RUNNING);
}

// The recorder was held up, and the thread may have waited anywhere meanwhile.
static void infer_blind_spell(struct ledger *ledger, uint64_t time_ns,
			      bool blocked)
{
	if (ledger->state == STATE_BLOCKED)
		end_wait(ledger, ledger->counted_ns);
	enter(ledger, STATE_RUNNING);
	infer_switches(ledger, time_ns, false);
	vec_push(&ledger->long_waits,
		 (struct claim){ .amount = pass_to(ledger, time_ns) });
	enter(ledger, blocked ? STATE_BLOCKED : STATE_RUNNING);
}

void ledger_count(struct ledger *ledger, uint64_t time_ns,
		  const struct schedstat *counters, bool blocked)
{
	const bool moved = ledger_moved(ledger, counters);

	// The totals fall back when another thread execs and takes over the id.
	if (ledger->has_counters &&
	    counters->run_ns >= ledger->counters.run_ns &&
	    counters->delay_ns >= ledger->counters.delay_ns) {
		ledger->run_owed_ns +=
			(int64_t)(counters->run_ns - ledger->counters.run_ns);
		ledger->delay_owed_ns += (int64_t)(counters->delay_ns -
						   ledger->counters.delay_ns);
	}
	ledger->counters = *counters;
	ledger->has_counters = true;
	if (!ledger->exact && moved &&
	    time_ns > ledger->counted_ns + BLIND_SPELL_NS)
		infer_blind_spell(ledger, time_ns, blocked);
	else if (!ledger->exact &&
		 (moved || (blocked && ledger->state != STATE_BLOCKED)))
		infer_switches(ledger, time_ns, blocked);
	ledger->counted_ns = time_ns;
}

void ledger_sample(struct ledger *ledger, uint64_t time_ns, struct place place,
		   bool in_kernel)
{
	ledger_sighting(ledger, time_ns);
	charge_sample(ledger, place, in_kernel);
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

void ledger_settle(struct ledger *ledger, uint64_t time_ns)
{
	charge_waits(ledger, false);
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
	charge_waits(ledger, true);
	charge_unsampled(ledger, true);
}
