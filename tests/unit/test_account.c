// The recorder's arithmetic, on made-up timelines. Times are in milliseconds.
#include "model/spans.h"
#include "model/view.h"
#include "record/account.h"
#include "record/finish.h"
#include "tests/support/check.h"

#define MS(n) ((uint64_t)(n)*NS_PER_MS)

struct account_case {
	struct run_account run;
	struct thread_account account;
};

static void case_clear(struct account_case *b)
{
	account_clear(&b->account);
	run_account_clear(&b->run);
	profile_free(b->run.prof);
}

static void case_init(struct account_case *b, enum sampling sampling)
{
	b->run = (struct run_account){ .prof = profile_new(FULL_DETAIL),
				       .period_ns = MS(5),
				       .poll_ns = MS(5),
				       .sampling = sampling };
	b->run.prof->detail.time_step_ns = MS(100);
	account_init(&b->account, &b->run, 0, true);
}

static struct observation below(struct account_case *b,
				struct observation caller, const char *name)
{
	struct profile *prof = b->run.prof;
	const uint32_t function = profile_function(
		prof, &(struct function){ .name = profile_string(prof, name) });
	const uint32_t frame =
		profile_frame(prof, &(struct frame){ .function = function });

	return (struct observation){ .stack = profile_stack(
					     prof, caller.stack,
					     profile_named(prof, 0, frame)),
				     .unwind = UNWIND_WHOLE };
}

static struct observation in(struct account_case *b, const char *name)
{
	return below(b, (struct observation){ 0 }, name);
}

static uint64_t kernel_ns_below(const struct account_case *b,
				struct observation caller)
{
	const struct profile *prof = b->run.prof;
	uint64_t ns = 0;

	vec_each (row, &prof->rows)
		if (prof->stacks.at[row->stack].caller == caller.stack &&
		    !strcmp(function_name(
				    prof,
				    stack_frame(prof, row->stack)->function),
			    "[kernel]"))
			ns += row->cost.weight;
	return ns;
}

static uint64_t ns_in(const struct account_case *b, const char *name,
		      enum state state, enum unwind unwind)
{
	const struct profile *prof = b->run.prof;
	uint64_t ns = 0;

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const uint32_t leaf = stack_frame(prof, row->stack)->function;

		if (context->state == state && context->unwind == unwind &&
		    !strcmp(function_name(prof, leaf), name))
			ns += row->cost.weight;
	}
	return ns;
}

// With a name, so many polls see it there.
static void wait_between(struct account_case *b, int from, int until,
			 const char *name, int polls)
{
	account_switch(&b->account, MS(from), STATE_BLOCKED);
	if (name)
		account_wait_seen(&b->account, in(b, name));
	while (polls--)
		account_polled(&b->account, MS(5));
	account_switch(&b->account, MS(until), STATE_RUNNING);
}

static void count(struct account_case *b, int at, int run, int delay,
		  uint64_t turns, bool blocked)
{
	account_counters(&b->account, MS(at),
			 &(struct schedstat){ MS(run), MS(delay), turns },
			 blocked);
}

TEST(long_waits_get_their_own_length_however_often_they_were_seen)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	wait_between(&b, 0, 150, "first", 1);
	wait_between(&b, 150, 180, "second", 6);
	account_close(&b.account, MS(180));
	assert_int_equal(ns_in(&b, "first", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(150));
	assert_int_equal(ns_in(&b, "second", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(30));
	assert_int_equal(b.run.prof->total.samples, 36);
}

TEST(missed_short_waits_go_to_short_waits_and_not_to_a_long_one)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	wait_between(&b, 0, 9, NULL, 0);
	wait_between(&b, 9, 109, "long", 20);
	wait_between(&b, 109, 117, "twice", 2);
	wait_between(&b, 117, 118, "once", 1);
	account_close(&b.account, MS(118));
	assert_int_equal(cost_in(b.run.prof, "long").weight, MS(100));
	assert_int_equal(cost_in(b.run.prof, "twice").weight, MS(12));
	assert_int_equal(cost_in(b.run.prof, "once").weight, MS(6));
}

// With a name, a poll sees it there. Returns when it ends.
static uint64_t wait_briefly(struct account_case *b, uint64_t from_ns,
			     uint64_t us, const char *name)
{
	account_switch(&b->account, from_ns, STATE_BLOCKED);
	if (name)
		account_wait_seen(&b->account, in(b, name));
	account_switch(&b->account, from_ns + 1000 * us, STATE_RUNNING);
	return from_ns + 1000 * us;
}

TEST(shortest_waits_keep_their_time_though_polls_seldom_catch_them)
{
	SCOPED(case_clear) struct account_case b;
	uint64_t now_ns = 0;

	case_init(&b, SAMPLING_PERF);
	for (int i = 0; i < 400; i++) {
		now_ns = wait_briefly(&b, now_ns, 600, i % 8 ? NULL : "sleep");
		now_ns = wait_briefly(&b, now_ns, 70,
				      i == 300 ? "select" : NULL);
		now_ns = wait_briefly(&b, now_ns, 10, NULL);
		if (i == 150)
			account_settle(&b.account, now_ns);
	}
	account_close(&b.account, now_ns);
	assert_int_equal(cost_in(b.run.prof, "sleep").weight, MS(240));
	assert_int_equal(ns_in(&b, "select", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(28));
	assert_int_equal(ns_in(&b, "select", STATE_BLOCKED, UNWIND_GUESSED),
			 MS(4));
}

TEST(much_time_in_waits_that_no_poll_sees_goes_to_no_longer_wait)
{
	SCOPED(case_clear) struct account_case b;
	uint64_t now_ns = 0;

	case_init(&b, SAMPLING_PERF);
	for (int i = 0; i < 10000; i++) {
		now_ns = wait_briefly(&b, now_ns, 15, NULL);
		if (i % 100 == 0)
			now_ns = wait_briefly(&b, now_ns, 3000, "sleep");
	}
	account_close(&b.account, now_ns);
	assert_int_equal(cost_in(b.run.prof, "sleep").weight, MS(300));
	assert_int_equal(cost_in(b.run.prof, UNKNOWN_NAME).weight, MS(150));
}

TEST(wait_that_ended_while_it_was_read_counts_if_its_length_is_known)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_begin_reading(&b.account);

	uint64_t now_ns = wait_briefly(&b, 0, 15, NULL);

	account_past_wait_seen(&b.account, in(&b, "fault"));
	account_begin_reading(&b.account);
	now_ns = wait_briefly(&b, wait_briefly(&b, now_ns, 15, NULL), 3000,
			      "sleep");
	account_past_wait_seen(&b.account, in(&b, "either"));
	account_close(&b.account, now_ns);
	assert_int_equal(cost_in(b.run.prof, "fault").weight, 30000);
	assert_int_equal(cost_in(b.run.prof, "sleep").weight, MS(3));
}

TEST(wait_for_a_cpu_after_waking_another_goes_to_no_sample)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_switch(&b.account, 0, STATE_RUNNING);
	account_switch(&b.account, MS(2), STATE_RUNNABLE);
	b.account.has_yielded = true;
	account_switch(&b.account, MS(22), STATE_RUNNING);
	account_perf_sample(&b.account, MS(25), in(&b, "work"), false);
	account_close(&b.account, MS(25));
	assert_int_equal(cost_in(b.run.prof, "work").weight, MS(5));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_RUNNABLE, UNWIND_NONE),
			 MS(20));
}

TEST(long_wait_that_was_missed_gets_no_stack)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	wait_between(&b, 0, 500, NULL, 0);
	wait_between(&b, 500, 502, "short", 1);
	account_close(&b.account, MS(502));
	assert_int_equal(cost_in(b.run.prof, UNKNOWN_NAME).weight, MS(500));
	assert_int_equal(cost_in(b.run.prof, "short").weight, MS(2));
}

TEST(delay_is_told_apart_after_preemption_and_after_a_wake_up)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_switch(&b.account, 0, STATE_RUNNING);
	account_switch(&b.account, MS(2), STATE_RUNNABLE);
	account_switch(&b.account, MS(22), STATE_RUNNING);
	account_perf_sample(&b.account, MS(25), in(&b, "work"), false);
	wait_between(&b, 25, 125, "sleep", 18);
	count(&b, 125, 5, 27, 3, false);
	account_close(&b.account, MS(125));
	assert_int_equal(ns_in(&b, "work", STATE_RUNNING, UNWIND_WHOLE), MS(5));
	assert_int_equal(ns_in(&b, "work", STATE_RUNNABLE, UNWIND_GUESSED),
			 MS(20));
	assert_int_equal(ns_in(&b, "sleep", STATE_RUNNABLE, UNWIND_WHOLE),
			 MS(7));
	assert_int_equal(ns_in(&b, "sleep", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(93));
}

TEST(gap_between_user_samples_is_kernel_time_unless_one_came_early)
{
	SCOPED(case_clear) struct account_case b;
	static const int sampled_at[] = { 5, 6, 15, 35 };

	case_init(&b, SAMPLING_PERF_USER_ONLY);
	account_switch(&b.account, 0, STATE_RUNNING);
	for (size_t i = 0; i < ARRAY_LEN(sampled_at); i++)
		account_perf_sample(&b.account, MS(sampled_at[i]),
				    in(&b, "work"), false);
	account_close(&b.account, MS(35));
	assert_int_equal(cost_in(b.run.prof, "work").weight, MS(20));
	assert_int_equal(kernel_ns_below(&b, (struct observation){ 0 }),
			 MS(15));
}

TEST(gap_is_not_given_to_the_code_beside_it)
{
	SCOPED(case_clear) struct account_case b;
	static const int sampled_at[] = { 5, 15, 25, 150 };

	case_init(&b, SAMPLING_PERF_USER_ONLY);

	const struct observation compute = below(&b, in(&b, "main"), "compute");

	account_switch(&b.account, 0, STATE_RUNNING);
	for (size_t i = 0; i < ARRAY_LEN(sampled_at); i++)
		account_perf_sample(&b.account, MS(sampled_at[i]), compute,
				    false);
	account_close(&b.account, MS(355));
	assert_int_equal(kernel_ns_below(&b, (struct observation){ 0 }),
			 MS(335));
	assert_int_equal(cost_in(b.run.prof, "compute").weight, MS(20));
}

// Each turn is a call of 19 ms and 1 ms of computing, which one tick in five
// hits.
TEST(timer_sample_in_user_code_is_one_period_and_the_call_gets_the_rest)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_TIMER);
	for (int turn = 0; turn < 50; turn++) {
		const uint64_t ns = MS(20 * turn + 19);

		account_timer_sample(&b.account, ns, ns, in(&b, "copy"), true);
		if (turn % 5 == 2)
			account_timer_sample(&b.account, ns + MS(1), ns + MS(1),
					     in(&b, "compute"), false);
	}
	account_close(&b.account, MS(999));
	assert_int_equal(cost_in(b.run.prof, "compute").weight, MS(50));
	assert_int_equal(kernel_ns_below(&b, in(&b, "copy")), MS(949));
}

TEST(long_call_is_not_given_to_the_timer_sample_before_it)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_TIMER);
	account_timer_sample(&b.account, MS(5), MS(5), in(&b, "compute"),
			     false);
	for (int at = 100; at < 1000; at += 100) {
		count(&b, at, at, 0, 0, false);
		account_settle(&b.account, MS(at));
	}
	account_timer_sample(&b.account, MS(1005), MS(1005), in(&b, "copy"),
			     true);
	account_close(&b.account, MS(1005));
	assert_int_equal(kernel_ns_below(&b, in(&b, "copy")), MS(1000));
}

static uint64_t ns_held_by(const struct account_case *b, const char *holder)
{
	const struct profile *prof = b->run.prof;
	uint64_t ns = 0;

	vec_each (row, &prof->rows)
		if (!strcmp(context_label(prof, row_context(prof, row),
					  LABEL_HOLDER),
			    holder))
			ns += row->cost.weight;
	return ns;
}

static str_id text(struct account_case *b, const char *name)
{
	return profile_string(b->run.prof, name);
}

TEST(wait_is_divided_among_its_holders_and_the_wake_up_has_none)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_switch(&b.account, 0, STATE_BLOCKED);
	account_wait_seen(&b.account, in(&b, "lock"));
	account_holder(&b.account, MS(3), text(&b, "a:1"), 0);
	account_holder(&b.account, MS(40), text(&b, "a:1"), 0);
	account_holder(&b.account, MS(70), text(&b, "b:2"), 0);
	account_switch(&b.account, MS(100), STATE_RUNNING);
	count(&b, 100, 0, 8, 1, false);
	account_close(&b.account, MS(100));
	assert_int_equal(ns_held_by(&b, "a:1"), MS(70));
	assert_int_equal(ns_held_by(&b, "b:2"), MS(22));
	assert_int_equal(ns_held_by(&b, ""), MS(8));
}

static void await_any_child(struct account_case *b)
{
	struct observation seen = in(b, "wait");

	seen.awaits_child = true;
	account_wait_seen(&b->account, seen);
}

TEST(wait_for_any_child_goes_to_the_one_that_ends_it)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_NONE);
	count(&b, 0, 0, 0, 1, true);
	await_any_child(&b);
	count(&b, 300, 0, 0, 1, true);
	account_settle(&b.account, MS(300));
	// A recorder that is killed now has kept the wait.
	assert_int_equal(b.run.prof->total.weight, MS(300));
	// The exit is noticed first, and then only after the parent has woken.
	account_child_exit(&b.account, text(&b, "a:1"), MS(295), MS(300));
	count(&b, 300, 0, 0, 2, true);
	await_any_child(&b);
	count(&b, 496, 0, 0, 2, true);
	count(&b, 500, 0, 0, 3, false);
	account_child_exit(&b.account, text(&b, "b:2"), MS(496), MS(500));
	account_close(&b.account, MS(500));
	vec_each (row, &b.run.prof->rows)
		assert_int_not_equal(row->cost.weight, 0);
	view_replace(&b.run.prof, recording_finished(b.run.prof, &b.run.links));
	assert_int_equal(ns_held_by(&b, "a:1"), MS(300));
	assert_int_equal(ns_held_by(&b, "b:2"), MS(200));
}

TEST(wait_that_goes_on_is_mostly_written_in_few_rows)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_switch(&b.account, 0, STATE_BLOCKED);
	account_wait_seen(&b.account, in(&b, "sleep"));
	for (int at = 103; at < 250000; at += 100)
		account_settle(&b.account, MS(at));
	assert_in_range(b.run.prof->total.weight, MS(200000), MS(250000));
	assert_in_range(b.run.prof->rows.len, 1, 40);
	account_close(&b.account, MS(250000));
	profile_join_spans(b.run.prof);
	assert_int_equal(b.run.prof->rows.len, 1);
}

TEST(late_in_a_long_run_each_moment_still_has_its_own_time)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_switch(&b.account, 0, STATE_BLOCKED);
	account_wait_seen(&b.account, in(&b, "sleep"));
	for (int at = 103; at < 500000; at += 100)
		account_settle(&b.account, MS(at));
	account_switch(&b.account, MS(500800), STATE_RUNNING);
	for (int at = 500805; at <= 504000; at += 5)
		account_perf_sample(&b.account, MS(at), in(&b, "work"), false);
	account_close(&b.account, MS(504000));
	profile_join_spans(b.run.prof);
	assert_int_equal(b.run.prof->rows.len, 2);
	for (int at = 0; at < 504000; at += 100) {
		uint64_t ns = 0;

		vec_each (row, &b.run.prof->rows)
			ns += row_cost_between(b.run.prof, row, MS(at),
					       MS(at + 100))
				      .weight;
		assert_int_equal(ns, MS(100));
	}
}

TEST(start_that_had_no_sample_keeps_its_place_in_time)
{
	SCOPED(case_clear) struct account_case b;
	uint64_t early_ns = 0;

	case_init(&b, SAMPLING_TIMER);
	count(&b, 30, 3, 27, 1, true);
	account_wait_seen(&b.account, in(&b, "sleep"));
	count(&b, 200, 3, 27, 1, true);
	account_close(&b.account, MS(250));
	vec_each (row, &b.run.prof->rows)
		early_ns +=
			row_cost_between(b.run.prof, row, 0, MS(100)).weight;
	assert_int_equal(early_ns, MS(100));
}

TEST(totals_alone_give_waits_and_leave_running_time_unplaced)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_NONE);
	count(&b, 10, 3, 1, 1, true);
	account_wait_seen(&b.account, in(&b, "sleep"));
	count(&b, 100, 3, 1, 1, true);
	account_settle(&b.account, MS(100));
	count(&b, 106, 5, 1, 2, false);
	count(&b, 136, 35, 1, 2, false);
	account_close(&b.account, MS(136));
	assert_int_equal(ns_in(&b, "sleep", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(100));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_RUNNING, UNWIND_NONE),
			 MS(35));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_RUNNABLE, UNWIND_NONE),
			 MS(1));
}

static void count_switches(struct account_case *b, uint64_t waits,
			   uint64_t preemptions, uint64_t turns, bool blocked)
{
	account_switch_counts(&b->account,
			      (struct switch_counts){ waits, preemptions },
			      turns, blocked);
}

// A delay shows in the counters only with the turn that ends it.
TEST(without_switch_records_a_wake_up_is_told_from_a_preemption)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_TIMER);
	count_switches(&b, 0, 1, 1, false);
	count(&b, 5, 5, 0, 1, false);
	count_switches(&b, 0, 1, 2, false);
	count(&b, 25, 5, 20, 2, false);
	account_timer_sample(&b.account, MS(25), MS(5), in(&b, "work"), false);
	// It sleeps between two polls, and is kept from waking for 30 ms.
	count_switches(&b, 2, 1, 3, true);
	count(&b, 56, 5, 50, 3, true);
	account_wait_seen(&b.account, in(&b, "sleep"));
	count_switches(&b, 2, 1, 4, false);
	count(&b, 100, 5, 50, 4, false);
	account_close(&b.account, MS(100));
	assert_int_equal(cost_in(b.run.prof, "work").weight, MS(25));
	assert_int_equal(ns_in(&b, "sleep", STATE_RUNNABLE, UNWIND_GUESSED),
			 MS(30));
}

TEST(only_the_time_since_the_last_poll_is_split_between_two_waits)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_NONE);
	count(&b, 0, 0, 0, 1, true);
	account_wait_seen(&b.account, in(&b, "first"));
	count(&b, 80, 0, 0, 1, true);
	count(&b, 86, 0, 0, 2, true);
	account_wait_seen(&b.account, in(&b, "second"));
	account_close(&b.account, MS(100));
	assert_int_equal(cost_in(b.run.prof, "first").weight, MS(83));
	assert_int_equal(cost_in(b.run.prof, "second").weight, MS(17));
}

TEST(time_whose_records_were_lost_is_measured_but_not_placed)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	account_switch(&b.account, 0, STATE_RUNNING);
	account_perf_sample(&b.account, MS(5), in(&b, "work"), false);
	account_lose_switches(&b.account, MS(5));
	count(&b, 1005, 105, 0, 9, true);
	account_wait_seen(&b.account, in(&b, "sleep"));
	account_close(&b.account, MS(1025));
	assert_int_equal(b.run.running_ns, MS(105));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_BLOCKED, UNWIND_NONE),
			 MS(900));
	assert_int_equal(cost_in(b.run.prof, "sleep").weight, MS(20));
}

TEST(wait_that_a_late_poll_missed_goes_to_no_bystander)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_TIMER);
	count(&b, 10, 10, 0, 1, false);
	count_switches(&b, 2, 0, 2, true);
	count(&b, 210, 10, 0, 2, true);
	account_wait_seen(&b.account, in(&b, "second"));
	account_close(&b.account, MS(250));
	assert_int_equal(cost_in(b.run.prof, "second").weight, MS(40));
}

TEST(only_wait_since_a_late_poll_gets_all_the_time)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_TIMER);
	count_switches(&b, 1, 0, 1, true);
	count(&b, 900, 10, 0, 1, true);
	account_wait_seen(&b.account, in(&b, "sleep"));
	account_close(&b.account, MS(1000));
	assert_int_equal(cost_in(b.run.prof, "sleep").weight, MS(990));
}

TEST(process_that_vanishes_on_a_busy_cpu_gets_only_what_the_kernel_counted)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_TIMER);
	count(&b, 12, 0, 0, 0, false);
	account_vanish(&b.account, MS(20), MS(1));
	account_close(&b.account, MS(20));
	assert_int_equal(b.run.running_ns, MS(1));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_RUNNABLE, UNWIND_NONE),
			 MS(19));
}

// 100 samples, each with a preemption four times as long that it says nothing
// of.
TEST(guessed_time_is_no_further_evidence)
{
	SCOPED(case_clear) struct account_case b;

	case_init(&b, SAMPLING_PERF);
	for (int turn = 0; turn < 100; turn++) {
		account_switch(&b.account, MS(25 * turn), STATE_RUNNABLE);
		account_perf_sample(&b.account, MS(25 * turn + 20),
				    in(&b, "work"), false);
		account_switch(&b.account, MS(25 * turn + 25), STATE_RUNNABLE);
	}
	assert_int_equal(b.run.prof->total.samples, 500);
	assert_in_range(
		round_to_u64(cost_effective_samples(&b.run.prof->total)), 55,
		100);
}

static void random_step(struct account_case *b, uint64_t now_ns, uint64_t dice,
			struct schedstat *counters)
{
	const uint64_t other = dice / 11;

	switch (dice % 11) {
	case 0:
		account_perf_sample(&b->account, now_ns, in(b, "work"),
				    other % 2);
		break;
	case 1:
		account_settle(&b->account, now_ns);
		break;
	case 2:
		account_lose_switches(&b->account, now_ns);
		break;
	case 3:
		account_wait_seen(&b->account, in(b, "sleep"));
		account_polled(&b->account, MS(5));
		break;
	case 6:
		account_timer_sample(&b->account, now_ns,
				     counters->run_ns += other % MS(9),
				     in(b, "work"), other % 2);
		break;
	case 7:
		if (b->account.wait.is_seen)
			account_holder(&b->account, now_ns,
				       text(b, other % 2 ? "a:1" : "b:2"), 0);
		break;
	case 8:
		await_any_child(b);
		account_child_exit(&b->account, text(b, "c:3"), now_ns, now_ns);
		break;
	case 4:
	case 5:
		counters->run_ns += other % MS(30);
		counters->delay_ns += other % MS(17);
		account_counters(&b->account, now_ns, counters, other % 2);
		break;
	default:
		account_switch(&b->account, now_ns,
			       (enum state)(STATE_RUNNING + other % 3));
	}
}

TEST(rows_add_up_to_the_lifetime_whatever_is_seen)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		SCOPED(case_clear) struct account_case b;
		struct schedstat counters = { 0 };
		uint64_t now_ns = 0;

		case_init(&b, (enum sampling)(seed % 4));
		for (int i = 0; i < 200; i++) {
			const uint64_t dice = hash_bytes(&i, sizeof(i), seed);

			now_ns += (dice >> 32) % MS(1 + seed);
			random_step(&b, now_ns, dice, &counters);
		}
		account_close(&b.account, now_ns);
		assert_int_equal(b.run.prof->total.weight, now_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			time_whose_records_were_lost_is_measured_but_not_placed),
		cmocka_unit_test(
			without_switch_records_a_wake_up_is_told_from_a_preemption),
		cmocka_unit_test(
			late_in_a_long_run_each_moment_still_has_its_own_time),
		cmocka_unit_test(
			start_that_had_no_sample_keeps_its_place_in_time),
		cmocka_unit_test(gap_is_not_given_to_the_code_beside_it),
		cmocka_unit_test(
			timer_sample_in_user_code_is_one_period_and_the_call_gets_the_rest),
		cmocka_unit_test(
			long_call_is_not_given_to_the_timer_sample_before_it),
		cmocka_unit_test(
			wait_is_divided_among_its_holders_and_the_wake_up_has_none),
		cmocka_unit_test(
			wait_for_any_child_goes_to_the_one_that_ends_it),
		cmocka_unit_test(
			wait_that_goes_on_is_mostly_written_in_few_rows),
		cmocka_unit_test(
			only_the_time_since_the_last_poll_is_split_between_two_waits),
		cmocka_unit_test(
			long_waits_get_their_own_length_however_often_they_were_seen),
		cmocka_unit_test(
			missed_short_waits_go_to_short_waits_and_not_to_a_long_one),
		cmocka_unit_test(
			shortest_waits_keep_their_time_though_polls_seldom_catch_them),
		cmocka_unit_test(
			much_time_in_waits_that_no_poll_sees_goes_to_no_longer_wait),
		cmocka_unit_test(
			wait_that_ended_while_it_was_read_counts_if_its_length_is_known),
		cmocka_unit_test(
			wait_for_a_cpu_after_waking_another_goes_to_no_sample),
		cmocka_unit_test(long_wait_that_was_missed_gets_no_stack),
		cmocka_unit_test(
			delay_is_told_apart_after_preemption_and_after_a_wake_up),
		cmocka_unit_test(
			gap_between_user_samples_is_kernel_time_unless_one_came_early),
		cmocka_unit_test(
			totals_alone_give_waits_and_leave_running_time_unplaced),
		cmocka_unit_test(
			wait_that_a_late_poll_missed_goes_to_no_bystander),
		cmocka_unit_test(only_wait_since_a_late_poll_gets_all_the_time),
		cmocka_unit_test(
			process_that_vanishes_on_a_busy_cpu_gets_only_what_the_kernel_counted),
		cmocka_unit_test(guessed_time_is_no_further_evidence),
		cmocka_unit_test(rows_add_up_to_the_lifetime_whatever_is_seen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
