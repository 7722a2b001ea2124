// Elapsed time from perf.data, and the evidence that it leaves for the audit.
#include "tests/support/perf_check.h"

enum {
	IN = 0,
	OUT = 0x2000,
	PREEMPTED = 0x6000
};

static void switch_at(struct perf_data *data, uint64_t time_ns, uint16_t how)
{
	perf_notice(data, 14, how, time_ns, NO_WORDS);
}

TEST(switches_split_elapsed_time_into_states)
{
	RECORDING(PERF_CLOCK, .flags = PERF_FLAG_SWITCHES);
	perf_comm(&data, 1000, "prog", true);
	perf_sample(&data, PERF_USER, 2000, 0x10, 1000, NO_WORDS);
	switch_at(&data, 2100, OUT);
	switch_at(&data, 9100, IN);
	switch_at(&data, 9300, PREEMPTED);
	switch_at(&data, 9350, IN);
	perf_exit(&data, 9400);
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL,
		      "[unknown]=7000/blocked [unknown]=50/runnable "
		      "[unknown]=350/running +10=1000/running");
	assert_stacks(prof, "cpu-clock", "+10=1000");
	assert_fact(prof, FACT_WALL_NS, 8400);
	assert_fact(prof, FACT_CPU_NS, 1350);
	assert_false(has_fact(prof, FACT_CPU_IS_SAMPLED));
}

static void add_two_waits(struct perf_data *data)
{
	perf_event(data, (struct perf_event){ .type = 1,
					      .config = 3,
					      .fields = PERF_WITH_CHAIN });
	data->id = 2;
	perf_sample(data, PERF_KERNEL, 100, 1, 1,
		    WORDS(5, PERF_KERNEL_MARK, 1, PERF_USER_MARK, 0x10, 0x20));
	switch_at(data, 100, OUT);
	switch_at(data, 600, IN);
	switch_at(data, 600, OUT);
	switch_at(data, 900, IN);
}

TEST(a_wait_goes_to_its_user_stack_and_never_borrows_one)
{
	RECORDING(PERF_CLOCK, .flags = PERF_FLAG_SWITCHES);
	add_two_waits(&data);
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL,
		      "+1f;+10=500/blocked [unknown]=300/blocked");

	AUTO(profile_free)
	struct profile *leaves = profile_new((struct detail){ 0 });

	assert_ok(read_bytes(leaves, perf_as_file(&data)));
	assert_stacks(leaves, EVENT_WALL,
		      "+10=500/blocked [unknown]=300/blocked");
}

TEST(a_wait_counts_as_the_ticks_in_it_and_is_spread_over_its_time)
{
	static const uint64_t expected[][3] = { { 0, 3, 3000 },
						{ 4000, 4, 4000 },
						{ 8000, 1, 600 } };
	AUTO(profile_free)
	struct profile *prof =
		profile_new((struct detail){ .time_step_ns = 4000 });
	RECORDING(PERF_CLOCK, .flags = PERF_FLAG_SWITCHES);

	perf_notice(&data, 2, 0, 1000, WORDS(1, 0));
	switch_at(&data, 2000, OUT);
	switch_at(&data, 9600, IN);
	assert_ok(read_bytes(prof, perf_as_file(&data)));
	assert_int_equal(prof->rows.len, ARRAY_LEN(expected));
	for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
		assert_int_equal(prof->rows.at[i].time_ns, expected[i][0]);
		assert_int_equal(prof->rows.at[i].cost.samples, expected[i][1]);
		assert_int_equal(prof->rows.at[i].cost.weight, expected[i][2]);
	}
}

TEST(a_map_from_long_before_does_not_lengthen_the_run)
{
	RECORDING(PERF_CLOCK);
	perf_mmap(&data, PERF_USER, 5, 0x1000, 0, "/jit");
	perf_sample(&data, PERF_USER, 9000, 0x10, 1000, NO_WORDS);
	perf_exit(&data, 9500);
	READ_RECORDING();
	assert_fact(prof, FACT_WALL_NS, 500);
}

TEST(a_new_thread_is_runnable_and_an_open_wait_lasts_to_the_end)
{
	RECORDING(PERF_CLOCK, .flags = PERF_FLAG_SWITCHES);
	perf_fork(&data, 100, 100, 101);
	switch_at(&data, 130, IN);
	switch_at(&data, 130, OUT);
	perf_notice(&data, 2, 0, 1000, WORDS(1, 0));
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL,
		      "[unknown]=30/runnable [unknown]=870/blocked");
}

TEST(a_sample_of_cycles_stands_for_the_time_run_since_the_last)
{
	RECORDING(.flags = PERF_FLAG_SWITCHES);
	switch_at(&data, 100, IN);
	perf_sample(&data, PERF_USER, 130, 0x10, 99999, NO_WORDS);
	switch_at(&data, 140, OUT);
	switch_at(&data, 500, IN);
	perf_sample(&data, PERF_USER, 505, 0x20, 99999, NO_WORDS);
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL,
		      "[unknown]=360/blocked +10=30/running +20=15/running");
}

TEST(off_cpu_samples_are_waits_and_their_times_are_not_real)
{
	RECORDING(PERF_CLOCK);
	perf_event(&data, (struct perf_event){ .type = 1,
					       .config = 10,
					       .name = "offcpu-time" });
	perf_sample(&data, PERF_USER, 1000, 0x10, 1000, NO_WORDS);
	perf_exit(&data, 9000);
	data.id = 2;
	perf_sample(&data, PERF_USER, 0xffffffff00000001, 0x20, 8000, NO_WORDS);
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL, "+20=8000/blocked +10=1000/running");
	assert_fact(prof, FACT_WALL_NS, 8000);
}

TEST(off_cpu_sample_of_perf_6_16_has_its_fields_as_raw_data)
{
	RECORDING(PERF_CLOCK);
	perf_event(&data,
		   (struct perf_event){ .type = 1,
					.config = 10,
					.fields = PERF_BASIC | PERF_WITH_RAW,
					.name = "offcpu-time" });
	perf_sample(&data, PERF_USER, 1000, 0x10, 1000, NO_WORDS);
	data.id = 2;
	// In 32-bit halves: the size, 44; pid and tid, 100; the period, 8000;
	// a chain of two; padding.
	perf_sample(&data, PERF_KERNEL, 9000, 0x99, 1,
		    WORDS(44 | 100ULL << 32, 100 | 8000ULL << 32, 2ULL << 32,
			  PERF_USER_MARK << 32,
			  PERF_USER_MARK >> 32 | 0x20ULL << 32, 0));
	READ_RECORDING();
	assert_stacks(prof, "offcpu-time", "+20=8000");
}

TEST(without_switches_cpu_time_is_the_clocks_sum)
{
	RECORDING(PERF_CLOCK, .flags = PERF_FLAG_NO_KERNEL);
	perf_sample(&data, PERF_USER, 1000, 0x10, 1000, NO_WORDS);
	perf_sample(&data, PERF_USER, 9000, 0x10, 1000, NO_WORDS);
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL, "");
	assert_fact(prof, FACT_CPU_NS, 2000);
	assert_fact(prof, FACT_CPU_IS_SAMPLED, 1);
	assert_fact(prof, FACT_KERNEL_EXCLUDED, 1);
	assert_false(has_fact(prof, FACT_SYSTEM_WIDE));
}

TEST(a_loss_that_is_reported_twice_counts_once)
{
	RECORDING(PERF_CLOCK);
	perf_notice(&data, 2, 0, 10, WORDS(1, 30));
	// By the hardware, by a filter, and the closing sum.
	perf_notice(&data, 13, 0, 20, WORDS(2));
	perf_notice(&data, 13, 0x8000, 0, WORDS(500));
	perf_notice(&data, 13, 0, 0, WORDS(30 + 4 + 7));
	// Seven missed ticks, made up for.
	perf_sample(&data, PERF_USER, 30, 0x10, 8000, NO_WORDS);
	READ_RECORDING();
	assert_fact(prof, FACT_LOST, 36);
}

TEST(throttles_pair_up_by_stream)
{
	RECORDING(0);
	perf_notice(&data, 5, 0, 100, WORDS(100, 1, 11));
	perf_notice(&data, 5, 0, 150, WORDS(150, 1, 12));
	perf_notice(&data, 6, 0, 400, WORDS(400, 1, 11));
	READ_RECORDING();
	assert_fact(prof, FACT_THROTTLES, 2);
	assert_fact(prof, FACT_THROTTLED_NS, 300);
}

TEST(a_timer_slower_than_its_period_shows_in_the_gap)
{
	RECORDING(PERF_CLOCK);
	for (uint64_t i = 1; i < 10000; i++)
		perf_sample(&data, PERF_USER, i * 50000, 0x10, 1000, NO_WORDS);
	READ_RECORDING();
	assert_fact(prof, FACT_GAP_NS, 50000);
	assert_fact(prof, FACT_CLAIMED_PERIOD_NS, 1000);
}

TEST(the_gaps_of_a_thread_that_sleeps_say_nothing_of_the_timer)
{
	RECORDING(PERF_CLOCK);
	for (uint64_t i = 1; i < 100; i++)
		perf_sample(&data, PERF_USER, i * 9000000 + i * i % 7 * 300000,
			    0x10, 1000, NO_WORDS);
	READ_RECORDING();
	assert_false(has_fact(prof, FACT_GAP_NS));
}

TEST(only_kernel_samples_of_exec_loading_and_exit_are_start_up)
{
	RECORDING(PERF_CLOCK);
	perf_comm(&data, 10, "prog", true);
	perf_sample(&data, PERF_KERNEL, 20, 1, 1000, NO_WORDS);
	perf_mmap(&data, PERF_USER, 30, 0x1000, 0, "/lib/ld-linux.so.2");
	perf_sample(&data, PERF_KERNEL, 40, 1, 1000, NO_WORDS);
	perf_sample(&data, PERF_USER, 50, 0x1000, 1000, NO_WORDS);
	perf_sample(&data, PERF_USER, 60, 0x9000, 1000, NO_WORDS);
	// The program's own system call, then a lazy binding.
	perf_sample(&data, PERF_KERNEL, 70, 1, 1000, NO_WORDS);
	perf_sample(&data, PERF_USER, 80, 0x1000, 1000, NO_WORDS);
	perf_sample(&data, PERF_KERNEL, 90, 1, 1000, NO_WORDS);
	perf_exit(&data, 100);
	READ_RECORDING();
	assert_fact(prof, FACT_STARTUP_KERNEL_SAMPLES, 3);
}

TEST(a_throttled_thread_that_is_sampled_elsewhere_loses_nothing)
{
	RECORDING(PERF_CLOCK);
	perf_notice(&data, 5, 0, 1000, WORDS(1000, 1, 11));
	for (uint64_t i = 1; i < 100; i++)
		perf_sample(&data, PERF_USER, i * 1000 + 1, 0x10, 1000,
			    NO_WORDS);
	perf_notice(&data, 6, 0, 100000, WORDS(100000, 1, 11));
	READ_RECORDING();
	assert_fact(prof, FACT_THROTTLES, 1);
	assert_fact(prof, FACT_THROTTLED_NS, 0);
}

TEST(a_sleep_in_a_throttle_costs_what_other_pauses_do)
{
	RECORDING(0);
	for (uint64_t start = 1000; start <= 3000; start += 1000) {
		const uint64_t end =
			start + (start == 3000 ? NS_PER_SECOND : 500);

		perf_notice(&data, 5, 0, start, WORDS(start, 1, 11));
		perf_sample(&data, PERF_USER, start + 1, 0x10, 1, NO_WORDS);
		perf_notice(&data, 6, 0, end, WORDS(end, 1, 11));
	}
	READ_RECORDING();
	assert_fact(prof, FACT_THROTTLED_NS, 1500);
}

TEST(a_wait_gets_the_stack_that_comes_after_it)
{
	RECORDING(.type = 1, .config = 3, .fields = PERF_WITH_CHAIN,
		  .flags = PERF_FLAG_SWITCHES);
	// Two waits in one system call, and one whose stack never comes.
	for (uint64_t i = 1; i <= 3; i++) {
		perf_sample(&data, PERF_KERNEL, 1000 * i, 1, 1,
			    WORDS(4, PERF_KERNEL_MARK, 1, (uint64_t)-640,
				  7 + i / 3));
		perf_notice(&data, 14, 1 << 13, 1000 * i, NO_WORDS);
		perf_notice(&data, 14, 0, 1000 * i + 1000, NO_WORDS);
		if (i == 2)
			perf_notice(&data, 22, 0, 3000,
				    WORDS(7, 2, 0x10, 0x20));
	}
	READ_RECORDING();
	assert_stacks(prof, "wall",
		      "+1f;+10=2000/blocked [unknown]=1000/blocked");
}

TEST(threads_that_perf_attached_to_wait_until_they_run)
{
	RECORDING(PERF_CLOCK, .flags = PERF_FLAG_SWITCHES);
	perf_begin(&data, 73, 0);
	for (size_t i = 0; i < 7; i++)
		bytes_uint(&data.records, 8,
			   (uint64_t[]){ 2, 100, 0, 0, 101, 0, 0 }[i]);
	perf_end(&data);
	data.tid = 101;
	perf_comm(&data, 0, "idle", false);
	data.tid = 100;
	switch_at(&data, 1000, IN);
	switch_at(&data, 1400, OUT);
	READ_RECORDING();
	assert_stacks(prof, EVENT_WALL,
		      "[unknown]=400/blocked [unknown]=400/running");
	assert_fact(prof, FACT_OPEN_ENDS, 2);
	assert_fact(prof, FACT_WAITS, 1);
}

TEST(an_impossible_period_is_replaced_by_the_one_before)
{
	RECORDING(.period = 0);
	perf_sample(&data, PERF_USER, 1000, 0x10, 1, NO_WORDS);
	perf_sample(&data, PERF_USER, 2000, 0x10, 3000000, NO_WORDS);
	perf_sample(&data, PERF_USER, 3000, 0x20, UINT64_C(1) << 47, NO_WORDS);
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+10=3000001 +20=3000000");
	assert_fact(prof, FACT_ODD_PERIODS, 1);
}

TEST(a_frequency_of_cycles_gives_cpu_time_and_a_ring_is_noted)
{
	RECORDING(.period = 4000, .flags = 1 << 10 | 1 << 27);
	perf_sample(&data, PERF_USER, 1000, 0x10, 7, NO_WORDS);
	perf_sample(&data, PERF_USER, 2000, 0x10, 9, NO_WORDS);
	READ_RECORDING();
	assert_fact(prof, FACT_CPU_NS, 500000);
	assert_fact(prof, FACT_CPU_IS_SAMPLED, 1);
	assert_fact(prof, FACT_OVERWRITES, 1);
}

TEST(a_guests_samples_have_a_module_of_their_own)
{
	RECORDING(PERF_CLOCK);
	perf_sample(&data, 4, 1000, 0x10, 1000, NO_WORDS);
	READ_RECORDING();
	assert_string_equal(profile_text(prof, leaf_module(prof, 0)->path),
			    "[guest]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(switches_split_elapsed_time_into_states),
		cmocka_unit_test(
			a_wait_goes_to_its_user_stack_and_never_borrows_one),
		cmocka_unit_test(
			a_wait_counts_as_the_ticks_in_it_and_is_spread_over_its_time),
		cmocka_unit_test(
			a_map_from_long_before_does_not_lengthen_the_run),
		cmocka_unit_test(
			a_new_thread_is_runnable_and_an_open_wait_lasts_to_the_end),
		cmocka_unit_test(
			a_sample_of_cycles_stands_for_the_time_run_since_the_last),
		cmocka_unit_test(
			off_cpu_samples_are_waits_and_their_times_are_not_real),
		cmocka_unit_test(
			off_cpu_sample_of_perf_6_16_has_its_fields_as_raw_data),
		cmocka_unit_test(without_switches_cpu_time_is_the_clocks_sum),
		cmocka_unit_test(a_loss_that_is_reported_twice_counts_once),
		cmocka_unit_test(throttles_pair_up_by_stream),
		cmocka_unit_test(
			a_timer_slower_than_its_period_shows_in_the_gap),
		cmocka_unit_test(
			the_gaps_of_a_thread_that_sleeps_say_nothing_of_the_timer),
		cmocka_unit_test(
			only_kernel_samples_of_exec_loading_and_exit_are_start_up),
		cmocka_unit_test(
			a_throttled_thread_that_is_sampled_elsewhere_loses_nothing),
		cmocka_unit_test(
			a_sleep_in_a_throttle_costs_what_other_pauses_do),
		cmocka_unit_test(a_wait_gets_the_stack_that_comes_after_it),
		cmocka_unit_test(
			threads_that_perf_attached_to_wait_until_they_run),
		cmocka_unit_test(
			an_impossible_period_is_replaced_by_the_one_before),
		cmocka_unit_test(
			a_frequency_of_cycles_gives_cpu_time_and_a_ring_is_noted),
		cmocka_unit_test(a_guests_samples_have_a_module_of_their_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
