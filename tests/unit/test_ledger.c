// The recorder's arithmetic, on made-up timelines. Times are in milliseconds.
#include "record/ledger.h"
#include "tests/support/check.h"

#define MS(n) ((uint64_t)(n)*NS_PER_MS)

struct bench {
	struct books books;
	struct ledger ledger;
};

static void bench_clear(struct bench *b)
{
	ledger_clear(&b->ledger);
	profile_free(b->books.prof);
}

static void bench_init(struct bench *b, bool sees_kernel)
{
	b->books = (struct books){ .prof = profile_new(FULL_DETAIL),
				   .period_ns = MS(5),
				   .tick_ns = MS(5),
				   .sees_kernel = sees_kernel };
	ledger_init(&b->ledger, &b->books, 0, true);
}

static struct place below(struct bench *b, struct place caller,
			  const char *name)
{
	struct profile *prof = b->books.prof;
	const uint32_t function = profile_function(
		prof, &(struct function){ .name = profile_string(prof, name) });
	const uint32_t frame =
		profile_frame(prof, &(struct frame){ .function = function });

	return (struct place){ .stack = profile_stack(
				       prof, caller.stack,
				       profile_named(prof, 0, frame)),
			       .unwind = UNWIND_WHOLE };
}

static struct place in(struct bench *b, const char *name)
{
	return below(b, (struct place){ 0 }, name);
}

static uint64_t kernel_ns_below(const struct bench *b, struct place caller)
{
	const struct profile *prof = b->books.prof;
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

static uint64_t ns_in(const struct bench *b, const char *name, enum state state,
		      enum unwind unwind)
{
	const struct profile *prof = b->books.prof;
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

// With a name, so many looks see it there.
static void wait_between(struct bench *b, int from, int until, const char *name,
			 int looks)
{
	ledger_switch(&b->ledger, MS(from), STATE_BLOCKED);
	if (name)
		ledger_catch(&b->ledger, in(b, name));
	while (looks--)
		ledger_tick(&b->ledger);
	ledger_switch(&b->ledger, MS(until), STATE_RUNNING);
}

static void count(struct bench *b, int at, int run, int delay, uint64_t turns,
		  bool blocked)
{
	ledger_count(&b->ledger, MS(at),
		     &(struct schedstat){ MS(run), MS(delay), turns }, blocked);
}

TEST(long_waits_get_their_own_length_however_often_they_were_seen)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, true);
	wait_between(&b, 0, 150, "first", 1);
	wait_between(&b, 150, 180, "second", 6);
	ledger_close(&b.ledger, MS(180));
	assert_int_equal(ns_in(&b, "first", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(150));
	assert_int_equal(ns_in(&b, "second", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(30));
	assert_int_equal(b.books.prof->total.samples, 36);
}

TEST(missed_short_waits_go_to_short_waits_and_not_to_a_long_one)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, true);
	wait_between(&b, 0, 9, NULL, 0);
	wait_between(&b, 9, 109, "long", 20);
	wait_between(&b, 109, 117, "twice", 2);
	wait_between(&b, 117, 118, "once", 1);
	ledger_close(&b.ledger, MS(118));
	assert_int_equal(cost_in(b.books.prof, "long").weight, MS(100));
	assert_int_equal(cost_in(b.books.prof, "twice").weight, MS(12));
	assert_int_equal(cost_in(b.books.prof, "once").weight, MS(6));
}

TEST(long_wait_that_was_missed_gets_no_stack)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, true);
	wait_between(&b, 0, 500, NULL, 0);
	wait_between(&b, 500, 502, "short", 1);
	ledger_close(&b.ledger, MS(502));
	assert_int_equal(cost_in(b.books.prof, UNKNOWN_NAME).weight, MS(500));
	assert_int_equal(cost_in(b.books.prof, "short").weight, MS(2));
}

TEST(delay_is_told_apart_after_preemption_and_after_a_wake_up)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, true);
	ledger_switch(&b.ledger, 0, STATE_RUNNING);
	ledger_switch(&b.ledger, MS(2), STATE_RUNNABLE);
	ledger_switch(&b.ledger, MS(22), STATE_RUNNING);
	ledger_sample(&b.ledger, MS(25), in(&b, "work"), false);
	wait_between(&b, 25, 125, "sleep", 18);
	count(&b, 125, 5, 27, 3, false);
	ledger_close(&b.ledger, MS(125));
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
	SCOPED(bench_clear) struct bench b;
	static const int sampled_at[] = { 5, 6, 15, 35 };

	bench_init(&b, false);
	ledger_switch(&b.ledger, 0, STATE_RUNNING);
	for (size_t i = 0; i < ARRAY_LEN(sampled_at); i++)
		ledger_sample(&b.ledger, MS(sampled_at[i]), in(&b, "work"),
			      false);
	ledger_close(&b.ledger, MS(35));
	assert_int_equal(cost_in(b.books.prof, "work").weight, MS(20));
	assert_int_equal(ns_in(&b, "[kernel]", STATE_RUNNING, UNWIND_GUESSED),
			 MS(15));
}

TEST(long_gap_is_not_given_to_the_computing_beside_it)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, false);

	const struct place first_call = below(&b, in(&b, "start"), "main:1");
	const struct place second_call = below(&b, in(&b, "start"), "main:2");
	const struct place compute = below(&b, first_call, "compute");
	const struct place reading = below(&b, second_call, "read");

	ledger_switch(&b.ledger, 0, STATE_RUNNING);
	ledger_sample(&b.ledger, MS(5), compute, false);
	ledger_sample(&b.ledger, MS(40), compute, false);
	ledger_sample(&b.ledger, MS(45), compute, false);
	ledger_sample(&b.ledger, MS(150), reading, false);
	ledger_sample(&b.ledger, MS(355), compute, false);
	ledger_close(&b.ledger, MS(355));
	assert_int_equal(kernel_ns_below(&b, (struct place){ 0 }), MS(30));
	assert_int_equal(kernel_ns_below(&b, first_call), MS(100));
	assert_int_equal(kernel_ns_below(&b, reading), MS(200));
	assert_int_equal(kernel_ns_below(&b, compute), 0);
}

TEST(totals_alone_give_waits_and_leave_running_time_unplaced)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, false);
	count(&b, 10, 3, 1, 1, true);
	ledger_catch(&b.ledger, in(&b, "sleep"));
	count(&b, 100, 3, 1, 1, true);
	ledger_settle(&b.ledger, MS(100));
	count(&b, 106, 5, 1, 2, false);
	count(&b, 136, 35, 1, 2, false);
	ledger_close(&b.ledger, MS(136));
	assert_int_equal(ns_in(&b, "sleep", STATE_BLOCKED, UNWIND_WHOLE),
			 MS(100));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_RUNNING, UNWIND_NONE),
			 MS(35));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_RUNNABLE, UNWIND_NONE),
			 MS(1));
}

TEST(only_the_time_since_the_last_look_is_split_between_two_waits)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, false);
	count(&b, 0, 0, 0, 1, true);
	ledger_catch(&b.ledger, in(&b, "first"));
	count(&b, 80, 0, 0, 1, true);
	count(&b, 86, 0, 0, 2, true);
	ledger_catch(&b.ledger, in(&b, "second"));
	ledger_close(&b.ledger, MS(100));
	assert_int_equal(cost_in(b.books.prof, "first").weight, MS(83));
	assert_int_equal(cost_in(b.books.prof, "second").weight, MS(17));
}

TEST(time_whose_records_were_lost_is_measured_but_not_placed)
{
	SCOPED(bench_clear) struct bench b;

	bench_init(&b, true);
	ledger_switch(&b.ledger, 0, STATE_RUNNING);
	ledger_sample(&b.ledger, MS(5), in(&b, "work"), false);
	ledger_lose_switches(&b.ledger, MS(5));
	count(&b, 1005, 105, 0, 9, true);
	ledger_catch(&b.ledger, in(&b, "sleep"));
	ledger_close(&b.ledger, MS(1025));
	assert_int_equal(b.books.running_ns, MS(105));
	assert_int_equal(ns_in(&b, UNKNOWN_NAME, STATE_BLOCKED, UNWIND_NONE),
			 MS(900));
	assert_int_equal(cost_in(b.books.prof, "sleep").weight, MS(20));
}

static void random_step(struct bench *b, uint64_t now_ns, uint64_t dice,
			struct schedstat *counters)
{
	const uint64_t other = dice / 8;

	switch (dice % 8) {
	case 0:
		ledger_sample(&b->ledger, now_ns, in(b, "work"), other % 2);
		break;
	case 1:
		ledger_settle(&b->ledger, now_ns);
		break;
	case 2:
		ledger_lose_switches(&b->ledger, now_ns);
		break;
	case 3:
		ledger_catch(&b->ledger, in(b, "sleep"));
		ledger_tick(&b->ledger);
		break;
	case 4:
	case 5:
		counters->run_ns += other % MS(30);
		counters->delay_ns += other % MS(17);
		ledger_count(&b->ledger, now_ns, counters, other % 2);
		break;
	default:
		ledger_switch(&b->ledger, now_ns,
			      (enum state)(STATE_RUNNING + other % 3));
	}
}

TEST(rows_add_up_to_the_lifetime_whatever_is_seen)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		SCOPED(bench_clear) struct bench b;
		struct schedstat counters = { 0 };
		uint64_t now_ns = 0;

		bench_init(&b, seed % 2);
		for (int i = 0; i < 200; i++) {
			const uint64_t dice = hash_bytes(&i, sizeof(i), seed);

			now_ns += (dice >> 32) % MS(1 + seed);
			random_step(&b, now_ns, dice, &counters);
		}
		ledger_close(&b.ledger, now_ns);
		assert_int_equal(b.books.prof->total.weight, now_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			time_whose_records_were_lost_is_measured_but_not_placed),
		cmocka_unit_test(
			long_gap_is_not_given_to_the_computing_beside_it),
		cmocka_unit_test(
			only_the_time_since_the_last_look_is_split_between_two_waits),
		cmocka_unit_test(
			long_waits_get_their_own_length_however_often_they_were_seen),
		cmocka_unit_test(
			missed_short_waits_go_to_short_waits_and_not_to_a_long_one),
		cmocka_unit_test(long_wait_that_was_missed_gets_no_stack),
		cmocka_unit_test(
			delay_is_told_apart_after_preemption_and_after_a_wake_up),
		cmocka_unit_test(
			gap_between_user_samples_is_kernel_time_unless_one_came_early),
		cmocka_unit_test(
			totals_alone_give_waits_and_leave_running_time_unplaced),
		cmocka_unit_test(rows_add_up_to_the_lifetime_whatever_is_seen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
