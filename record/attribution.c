#include "record/attribution.h"

#include "model/spans.h"
#include "record/short_waits.h"

// A longer wait is no likelier to end in a long wait for a CPU.
#define LONGEST_DELAY_SHARE_NS (100 * NS_PER_MS)

enum {
	MOST_CREDIT_PERIODS = 4,
	// So much CPU time may lie between two samples by chance.
	USUAL_GAP_PERIODS = 3,
	// A timer's sample comes only when a system call returns.
	LONGEST_CALL_PERIODS = 2000,
};

static struct observation under_kernel(struct profile *prof,
				       struct observation seen)
{
	const str_id name = profile_string(prof, KERNEL_NAME);
	const uint32_t module = profile_module(
		prof, &(struct module){ .kind = MODULE_NAMED, .path = name });
	const struct function kernel = { .name = name, .module = name };

	seen.stack = profile_stack(
		prof, seen.stack,
		profile_locate_function(prof, module, &kernel, FRAME_KERNEL));
	return seen;
}

static uint32_t wait_labels(struct thread_account *account,
			    const struct observation *seen)
{
	struct run_account *run = account->run;
	struct profile *prof = run->prof;
	uint32_t labels = label_set_with(prof, account->labels, LABEL_SYSCALL,
					 seen->syscall);
	uint32_t stack = seen->holder_stack;
	// Whatever it watched, it was the child's exit that it wanted.
	const bool is_child = seen->awaits_child && seen->holder && !stack &&
			      seen->kind != WAIT_CHILD;
	const char *kind = wait_kind_names[is_child ? WAIT_CHILD : seen->kind];

	if (seen->holder && !stack && seen->waits_on < run->critical_stacks.len)
		stack = run->critical_stacks.at[seen->waits_on];
	labels = label_set_with(prof, labels, LABEL_WAITS_ON,
				is_child ? profile_string(prof, kind)
					 : seen->waits_on);
	labels = label_set_with(prof, labels, LABEL_WAIT_KIND,
				kind ? profile_string(prof, kind) : 0);
	labels = label_set_with(prof, labels, LABEL_HOLDER, seen->holder);
	labels = label_set_with(prof, labels, LABEL_WAIT_NUMBER, seen->number);
	return label_set_with(
		prof, labels, LABEL_HOLDER_STACK,
		stack ? link_holder_stack(&run->links, prof, stack) : 0);
}

// The stretch of time over which a cost is spread.
struct time_range {
	uint64_t start_ns, end_ns;
};

static struct time_range range_before(const struct thread_account *account,
				      uint64_t end_ns, uint64_t ns)
{
	const uint64_t born_ns = account->born_ns;

	end_ns = MAX(end_ns, born_ns);
	return (struct time_range){ end_ns - MIN(ns, end_ns - born_ns),
				    end_ns };
}

static void spread_over_slices(struct profile *prof, struct row row,
			       uint64_t span_ns, uint64_t slice_ns)
{
	const uint64_t room_ns = slice_ns - row.time_ns % slice_ns;
	const uint64_t weight = row.cost.weight;

	row.time_ns -= row.time_ns % slice_ns;
	if (span_ns > room_ns)
		row.cost.weight = share_of(weight, room_ns, span_ns);
	profile_add_span(prof, &row, slice_ns);
	row.time_ns += slice_ns;
	row.cost = (struct cost){ .weight = weight - row.cost.weight,
				  .longest_ns = row.cost.longest_ns };
	profile_add_span(prof, &row, slice_ns);
}

static void add_row(struct thread_account *account, enum state state,
		    const struct observation *seen, struct time_range when,
		    struct cost cost)
{
	struct run_account *run = account->run;
	uint32_t labels = label_set_with(run->prof, account->labels,
					 LABEL_SYSCALL, seen->syscall);

	if (account->unsampled && !seen->stack && state != STATE_BLOCKED)
		labels = label_set_with(
			run->prof, labels, LABEL_UNSAMPLED,
			profile_string(run->prof,
				       obstacle_labels[account->unsampled]));

	const struct context context = {
		.event = run->event,
		.run = run->run,
		.thread = account->thread,
		.labels = state == STATE_BLOCKED ? wait_labels(account, seen)
						 : labels,
		.state = state,
		.unwind = seen->unwind
	};
	const struct row row = {
		.time_ns = subtract_saturating(when.start_ns, run->start_ns),
		.stack = seen->stack ?: profile_no_stack(run->prof),
		.context = profile_context(run->prof, &context),
		.cost = cost
	};
	const uint64_t span_ns = when.end_ns - when.start_ns;
	const uint64_t slice_ns = slice_length_ns(row.time_ns);

	// A young thread's rows tell when it began, and may be all that it has.
	if (run->keeps_step || slice_ns == FIRST_SLICE_NS || !span_ns ||
	    span_ns >= slice_ns || when.start_ns < account->born_ns + slice_ns)
		profile_add_span(run->prof, &row, span_ns);
	else
		spread_over_slices(run->prof, row, span_ns, slice_ns);
	if (state == STATE_RUNNING)
		run->running_ns += cost.weight;
}

// Measured time counts as the samples that would have fallen in it. Where its
// stack is only estimated, `squares` says by how little; otherwise it is zero.
static void add_measured(struct thread_account *account, enum state state,
			 struct observation seen, struct time_range when,
			 struct cost cost)
{
	const uint64_t period_ns = account->run->period_ns;
	const uint64_t before_ns =
		account->assigned_ns[state] + account->rounding_ns;

	if (!cost.weight)
		return;
	account->assigned_ns[state] += cost.weight;
	cost.samples =
		(before_ns + cost.weight) / period_ns - before_ns / period_ns;
	cost.squares =
		cost.samples ? MAX(cost.squares, cost_even_squares(&cost)) : 0;
	add_row(account, state, &seen, when, cost);
}

static double square(uint64_t ns)
{
	return (double)ns * (double)ns;
}

// Assigns some running time, with its share of the time spent preempted.
static void assign_running(struct thread_account *account, uint64_t time_ns,
			   struct observation seen, uint64_t ns, bool is_sample)
{
	uint64_t *running_ns = &account->unassigned_ns[STATE_RUNNING];
	uint64_t *runnable_ns = &account->unassigned_ns[STATE_RUNNABLE];
	const uint64_t preempted_ns = share_of(*runnable_ns, ns, *running_ns);
	const struct time_range when =
		range_before(account, time_ns, ns + preempted_ns);

	if (is_sample)
		add_row(account, STATE_RUNNING, &seen, when,
			(struct cost){ .samples = 1, .weight = ns });
	else
		add_measured(account, STATE_RUNNING, seen, when,
			     (struct cost){ .weight = ns });
	// The sample is one draw for both times, and where the thread really
	// was preempted is another.
	add_measured(
		account, STATE_RUNNABLE, guessed(seen), when,
		(struct cost){ .weight = preempted_ns,
			       .squares = seen.stack
						  ? square(ns + preempted_ns) -
							    square(ns) +
							    square(preempted_ns)
						  : 0 });
	*running_ns -= ns;
	*runnable_ns -= preempted_ns;
	account->longest_turn_ns = 0;
}

static void assign_sample(struct thread_account *account, uint64_t time_ns,
			  struct observation seen, bool in_kernel, uint64_t ns)
{
	account->last_sample =
		in_kernel ? under_kernel(account->run->prof, seen) : seen;
	account->last_sample_ns = time_ns;
	assign_running(account, time_ns, account->last_sample, ns, true);
}

// Nothing near a gap in the samples tells whose system calls it was: code that
// is nearly all kernel leaves no sample of its own.
static void assign_kernel_gap(struct thread_account *account, uint64_t time_ns,
			      uint64_t ns)
{
	const struct observation nothing = { 0 };

	assign_running(account, time_ns,
		       account->unsampled
			       ? nothing
			       : under_kernel(account->run->prof, nothing),
		       ns, false);
}

static bool samples_only_user_code(const struct thread_account *account)
{
	return account->run->sampling == SAMPLING_PERF_USER_ONLY ||
	       account->unsampled == OBSTACLE_IO_URING;
}

// Where only user code is sampled, a sample stands for one period, and a longer
// gap means that the timer fired in the kernel. Each processor has its own
// timer, so a thread that moves gets some samples early: hence the credit.
static void assign_time_in_kernel(struct thread_account *account,
				  uint64_t time_ns)
{
	const uint64_t period_ns = account->run->period_ns;
	const uint64_t running_ns = account->unassigned_ns[STATE_RUNNING];
	const uint64_t user_ns =
		MIN(running_ns, account->credit_ns + period_ns);

	account->credit_ns = MIN(account->credit_ns + period_ns - user_ns,
				 MOST_CREDIT_PERIODS * period_ns);
	if (running_ns - user_ns >= period_ns / 2)
		assign_kernel_gap(account,
				  subtract_saturating(time_ns, user_ns),
				  running_ns - user_ns);
}

void attribute_perf_sample(struct thread_account *account, uint64_t time_ns,
			   struct observation seen, bool in_kernel)
{
	if (samples_only_user_code(account))
		assign_time_in_kernel(account, time_ns);
	assign_sample(account, time_ns, seen, in_kernel,
		      account->unassigned_ns[STATE_RUNNING]);
}

// A sample in user code stands for one period, however soon it follows one that
// a system call held up. The call gets the rest, so a period is kept in hand.
void attribute_timer_sample(struct thread_account *account, uint64_t time_ns,
			    struct observation seen, bool in_kernel)
{
	const uint64_t period_ns = account->run->period_ns;
	const uint64_t running_ns = account->unassigned_ns[STATE_RUNNING];
	const uint64_t spare_ns = subtract_saturating(running_ns, period_ns);
	const bool is_late = running_ns > USUAL_GAP_PERIODS * period_ns;
	uint64_t ns = MIN(running_ns, period_ns);

	if (samples_only_user_code(account)) {
		attribute_perf_sample(account, time_ns, seen, false);
		return;
	}
	if (in_kernel)
		ns = MAX(spare_ns, ns / 4);
	else if (is_late && account->last_sample.stack)
		ns = spare_ns;
	else if (is_late) // the program was being loaded, and had no timer yet
		assign_running(account, subtract_saturating(time_ns, period_ns),
			       (struct observation){ 0 }, spare_ns, false);
	assign_sample(account, time_ns, seen, in_kernel, ns);
}

static uint64_t delay_share(const struct past_wait *wait)
{
	return wait->ends_in_wake_up ? MIN(wait->end_ns - wait->start_ns,
					   LONGEST_DELAY_SHARE_NS)
				     : 0;
}

// The end of a wait is spent waiting for a processor, still in the same call.
void attribute_waits(struct thread_account *account, bool closing)
{
	uint64_t shares = 0;

	short_waits_share(account, closing);
	vec_each (wait, &account->long_waits)
		shares += delay_share(wait);
	vec_each (wait, &account->long_waits) {
		const uint64_t share = delay_share(wait);
		const uint64_t ns = wait->end_ns - wait->start_ns;
		const uint64_t owed_ns =
			payable(account->delay_owed_ns, UINT64_MAX);
		const uint64_t delay_ns =
			share ? MIN(share_of(owed_ns, share, shares), ns) : 0;
		const uint64_t woken_ns = wait->end_ns - delay_ns;

		if (wait->seen.number && wait->seen.holder)
			link_wait_labels(&account->run->links,
					 account->run->prof,
					 wait_labels(account, &wait->seen));
		add_measured(
			account, STATE_BLOCKED, wait->seen,
			(struct time_range){ wait->start_ns, woken_ns },
			(struct cost){
				.weight = ns - delay_ns,
				.squares = wait->includes_unseen
						   ? square(ns) /
							     (double)wait->polls
						   : 0,
				.longest_ns =
					wait->includes_unseen
						? wait->whole_ns
						: wait->whole_ns - delay_ns });
		// Counters do not tell which of the wake-ups it followed.
		add_measured(
			account, STATE_RUNNABLE,
			account->exact ? wait->seen : guessed(wait->seen),
			(struct time_range){ woken_ns, wait->end_ns },
			(struct cost){ .weight = delay_ns,
				       .squares = account->exact
							  ? 0
							  : square(delay_ns) });
		account->delay_owed_ns -= (int64_t)delay_ns;
		shares -= share;
	}
	account->long_waits.len = 0;
}

void attribute_unseen(struct run_account *run, uint64_t from_ns,
		      uint64_t until_ns, uint64_t ns)
{
	const str_id name = profile_thread(run->prof, span_of("[unseen]"), 0);
	struct thread_account nobody = {
		.run = run,
		.thread = name,
		.labels = label_set_with(run->prof, 0, LABEL_PROCESS, name),
		.unsampled = OBSTACLE_SHORT_LIVED,
		.rounding_ns = run->measured_ns % run->period_ns,
	};

	run->measured_ns += ns;
	add_measured(&nobody, STATE_RUNNING, (struct observation){ 0 },
		     (struct time_range){ from_ns, MAX(from_ns, until_ns) },
		     (struct cost){ .weight = ns });
}

void attribute_unsampled(struct thread_account *account, bool closing)
{
	const struct run_account *run = account->run;
	const bool has_timer = run->sampling == SAMPLING_TIMER;
	const bool is_sampled =
		has_timer ? account->last_sample.stack != 0 : account->exact;
	const uint64_t periods = has_timer && is_sampled && !account->unsampled
					 ? LONGEST_CALL_PERIODS
					 : OVERDUE_POLLS;
	const uint64_t ns = account->unassigned_ns[STATE_RUNNING];
	const bool is_gap = ns > USUAL_GAP_PERIODS * run->period_ns;
	// What is left of a command that waits may be its start, long ago.
	const uint64_t time_ns =
		closing && account->longest_turn_ns &&
				account->longest_turn_end_ns < account->woken_ns
			? account->longest_turn_end_ns
			: account->line.since_ns;

	// No sample falls in the call that woke the other thread.
	add_measured(account, STATE_RUNNABLE, (struct observation){ 0 },
		     range_before(account, account->line.since_ns,
				  account->yielded_ns),
		     (struct cost){ .weight = account->yielded_ns });
	account->yielded_ns = 0;
	if (!closing && (is_sampled || has_timer) &&
	    ns < periods * MAX(run->poll_ns, run->period_ns))
		return;
	if (closing && has_timer && !is_sampled && !is_gap &&
	    !account->unsampled)
		account->unsampled = OBSTACLE_SHORT_LIVED;
	if (is_sampled && is_gap && samples_only_user_code(account))
		assign_kernel_gap(account, time_ns, ns);
	else
		assign_running(account, time_ns,
			       is_sampled && !is_gap
				       ? guessed(account->last_sample)
				       : (struct observation){ 0 },
			       ns, false);
}
