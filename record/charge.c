#include "record/charge.h"

#include "model/labels.h"

#define KERNEL_NAME "[kernel]"

enum {
	// A stack that has to stand for more than this is marked as a guess.
	THIN_EVIDENCE_TICKS = 8,
	MOST_CREDIT_PERIODS = 4,
	// A gap in the samples this long may be another part of the program.
	LONG_GAP_PERIODS = 4,
	// So long a gap is waited out, to learn where the thread comes back.
	OVERDUE_GAP_TICKS = 400,
};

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
					 .labels = label_set_with(
						 books->prof, ledger->labels,
						 LABEL_SYSCALL, place.syscall),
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

void charge(struct ledger *ledger, enum state state, struct place place,
	    uint64_t ns)
{
	const uint64_t period_ns = ledger->books->period_ns;
	const uint64_t before_ns =
		ledger->charged_ns[state] + ledger->rounding_ns;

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

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t parts)
{
	return part == parts
		       ? whole
		       : MIN(whole, round_to_u64((double)whole * (double)part /
						 (double)parts));
}

static void list_callers(const struct profile *prof, uint32_t stack,
			 u32_vec *stacks_out)
{
	for (; stack; stack = prof->stacks.at[stack].caller)
		vec_push(stacks_out, stack);
}

// The function in which two stacks part, unless it is the leaf of either. Two
// frames that were called from one place are taken to be in one function.
static struct place common_caller(const struct profile *prof,
				  struct place before, struct place after)
{
	AUTO_VEC u32_vec a = { 0 };
	AUTO_VEC u32_vec b = { 0 };

	if (before.unwind >= UNWIND_CUT || after.unwind >= UNWIND_CUT)
		return (struct place){ 0 };
	list_callers(prof, before.stack, &a);
	list_callers(prof, after.stack, &b);
	for (; a.len > 1 && b.len > 1; a.len--, b.len--)
		if (a.at[a.len - 1] != b.at[b.len - 1])
			return (struct place){ .stack = a.at[a.len - 1],
					       .unwind = UNWIND_GUESSED };
	return (struct place){ 0 };
}

// Whose system calls a gap was, given the sample that ends it. A long gap after
// dense samples is not theirs: code that is nearly all kernel leaves none.
static struct place place_gap(const struct ledger *ledger, uint64_t gap_ns,
			      struct place after)
{
	const struct books *books = ledger->books;

	if (gap_ns < LONG_GAP_PERIODS * books->period_ns)
		return guessed(after);
	if (ledger->near_kernel.stack)
		return guessed(ledger->near_kernel);
	return common_caller(books->prof, ledger->last_running, after);
}

// The time goes with its share of what was spent preempted.
static void charge_gap(struct ledger *ledger, uint64_t gap_ns,
		       struct place after)
{
	const struct place place = under_kernel(
		ledger->books->prof, place_gap(ledger, gap_ns, after));
	uint64_t *runnable_ns = &ledger->pool_ns[STATE_RUNNABLE];
	const uint64_t preempted_ns = share_of(
		*runnable_ns, gap_ns, gap_ns + ledger->pool_ns[STATE_RUNNING]);

	charge(ledger, STATE_RUNNING, place, gap_ns);
	charge(ledger, STATE_RUNNABLE, place, preempted_ns);
	*runnable_ns -= preempted_ns;
}

void charge_sample(struct ledger *ledger, struct place place, bool in_kernel)
{
	const uint64_t gap_ns =
		ledger->books->sees_kernel ? 0 : take_kernel_time(ledger);

	if (gap_ns)
		charge_gap(ledger, gap_ns, place);
	ledger->near_kernel = gap_ns ? place : (struct place){ 0 };
	ledger->last_running =
		in_kernel ? under_kernel(ledger->books->prof, place) : place;
	add_row(ledger, STATE_RUNNING, ledger->last_running,
		(struct cost){ .samples = 1,
			       .weight =
				       take(&ledger->pool_ns[STATE_RUNNING]) });
	charge(ledger, STATE_RUNNABLE, guessed(ledger->last_running),
	       take(&ledger->pool_ns[STATE_RUNNABLE]));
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
void charge_waits(struct ledger *ledger, bool closing)
{
	uint64_t left_ns = 0;

	share_short_waits(ledger, closing);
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

void charge_unsampled(struct ledger *ledger, bool closing)
{
	const struct books *books = ledger->books;
	const uint64_t ticks = books->sees_kernel || ledger->near_kernel.stack
				       ? OVERDUE_TICKS
				       : OVERDUE_GAP_TICKS;
	uint64_t *running_ns = &ledger->pool_ns[STATE_RUNNING];
	const struct place last = ledger->exact ? guessed(ledger->last_running)
						: (struct place){ 0 };

	if (!closing && ledger->exact &&
	    *running_ns < ticks * MAX(books->tick_ns, books->period_ns))
		return;
	if (ledger->exact && !books->sees_kernel &&
	    *running_ns > 2 * books->period_ns)
		charge_gap(ledger, take(running_ns), ledger->last_running);
	charge(ledger, STATE_RUNNING, last, take(running_ns));
	charge(ledger, STATE_RUNNABLE, last,
	       take(&ledger->pool_ns[STATE_RUNNABLE]));
}
