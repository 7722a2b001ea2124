// The containers of perf.data, its events, and damage to either.
#include "readers/perf/queue.h"
#include "tests/support/perf_check.h"

#define TWO_SAMPLES "prog+2010=5 prog+2020=7"

static void add_two_samples(struct perf_data *data)
{
	perf_mmap(data, PERF_USER, 10, 0x1000, 0x2000, "/bin/prog");
	perf_sample(data, PERF_USER, 20, 0x1010, 5, NO_WORDS);
	perf_sample(data, PERF_USER, 30, 0x1020, 7, NO_WORDS);
}

static void assert_two_samples(struct span bytes, const char *event)
{
	AUTO(profile_free) struct profile *prof = profile_of(bytes);

	assert_stacks(prof, event, TWO_SAMPLES);
	assert_false(has_fact(prof, FACT_TRUNCATED_AT));
	assert_false(has_fact(prof, FACT_BAD_RECORDS));
}

TEST(files_and_pipes_agree_in_both_byte_orders_at_any_attr_size)
{
	static const size_t sizes[] = { 64, 80, 128, 136, 400 };

	for (size_t i = 0; i < 2 * ARRAY_LEN(sizes); i++) {
		SCOPED(perf_data_clear)
		struct perf_data data = { .big_endian = i % 2,
					  .attr_size = sizes[i / 2] };

		perf_event(&data,
			   (struct perf_event){ .flags = PERF_FLAG_NO_KERNEL });
		add_two_samples(&data);
		assert_two_samples(perf_as_file(&data), "cycles:u");
		assert_two_samples(perf_as_pipe(&data), "cycles:u");
	}
}

TEST(records_may_straddle_compressed_records_of_either_type)
{
	for (uint32_t type = 81; type <= 83; type += 2) {
		RECORDING(0);
		perf_mmap(&data, PERF_USER, 1, 0x1000, 0, "/bin/prog");
		for (uint64_t i = 0; i < 20000; i++)
			perf_sample(&data, PERF_USER, 2 + i, 0x1010, 1,
				    NO_WORDS);
		perf_compress(&data, type, 1001);
		READ_RECORDING();
		assert_stacks(prof, "cycles", "prog+10=20000");
		assert_false(has_fact(prof, FACT_TRUNCATED_AT));
	}
}

TEST(bytes_outside_a_records_size_are_skipped)
{
	RECORDING(0);
	perf_begin(&data, 71, 0);
	bytes_uint(&data.records, 8, 24);
	perf_end(&data);
	buffer_repeat(&data.records.buf, '\xff', 24);
	perf_begin(&data, 66, 0);
	bytes_uint(&data.records, 4, 16);
	perf_end(&data);
	buffer_repeat(&data.records.buf, '\xff', 16);
	add_two_samples(&data);
	assert_two_samples(perf_as_pipe(&data), "cycles");
}

TEST(simpleperf_records_may_pass_64_kib)
{
	RECORDING(0);
	perf_begin(&data, 32769, 1);
	buffer_repeat(&data.records.buf, '\xff', 65536);
	bytes_patch(&data.records, 6, 2, 8);
	add_two_samples(&data);
	assert_two_samples(perf_as_file(&data), "cycles");
}

TEST(events_are_kept_apart_even_with_one_name)
{
	RECORDING(PERF_CLOCK, .name = "cpu-clock/period=1000/u");
	perf_event(&data,
		   (struct perf_event){ PERF_CLOCK, .name = "cpu-clock:u" });
	perf_event(&data, (struct perf_event){ .type = 4, .config = 0x1a8 });
	for (data.id = 1; data.id <= 4; data.id++)
		perf_sample(&data, PERF_USER, data.id, 0x10, data.id, NO_WORDS);
	READ_RECORDING();
	assert_stacks(prof, "cpu-clock:u", "+10=1");
	assert_stacks(prof, "cpu-clock:u#2", "+10=2");
	assert_stacks(prof, "r1a8", "+10=3");
	assert_true(event_is_clock(prof, 1));
	assert_false(event_is_clock(prof, 3));
	assert_fact(prof, FACT_BAD_RECORDS, 1);
	assert_fact(prof, FACT_CPU_NS, 1);
}

TEST(a_group_read_weighs_each_member_by_its_growth)
{
	// GROUP, ID, TOTAL_TIME_ENABLED and LOST.
	const struct perf_event leader = { .fields = PERF_WITH_READ,
					   .read_format = 0x1d };
	RECORDING(.fields = leader.fields, .read_format = leader.read_format);

	perf_event(&data, (struct perf_event){ .config = 1 });
	perf_sample(&data, PERF_USER, 1, 0x10, 9,
		    WORDS(2, 55, 100, 1, 0, 40, 2, 0));
	perf_sample(&data, PERF_USER, 2, 0x20, 9,
		    WORDS(2, 66, 250, 1, 0, 40, 2, 0));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+10=100 +20=150");
	assert_stacks(prof, "instructions", "+10=40");
	assert_fact(prof, FACT_SAMPLES, 3);
}

// ID, TOTAL_TIME_ENABLED and TOTAL_TIME_RUNNING: the value, both times, the id.
#define TIMED_COUNTER .fields = PERF_WITH_READ, .read_format = 7

TEST(a_multiplexed_counter_is_scaled_by_its_running_time)
{
	RECORDING(TIMED_COUNTER);

	perf_sample(&data, PERF_USER, 10, 0x10, 9, WORDS(30, 10, 10, 1));
	perf_sample(&data, PERF_USER, 50, 0x20, 9, WORDS(60, 50, 20, 1));
	perf_sample(&data, PERF_USER, 55, 0x30, 9, WORDS(60, 55, 25, 1));
	perf_sample(&data, PERF_USER, 65, 0x40, 9, WORDS(90, 65, 35, 1));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+10=30 +20=120 +40=30");
}

TEST(time_on_another_cpu_is_not_taken_for_multiplexing)
{
	RECORDING(TIMED_COUNTER);

	// The thread moves to the counter with id 2, and back. A file holds
	// one CPU's samples after the other's.
	perf_sample(&data, PERF_USER, 10, 0x10, 9, WORDS(30, 10, 10, 1));
	perf_sample(&data, PERF_USER, 40, 0x30, 9, WORDS(60, 40, 20, 1));
	perf_sample(&data, PERF_USER, 20, 0x20, 9, WORDS(30, 20, 10, 2));
	perf_sample(&data, PERF_USER, 30, 0x20, 9, WORDS(60, 30, 20, 2));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+10=30 +20=60 +30=30");
}

TEST(build_ids_reach_modules_from_a_footer_or_late_in_a_pipe)
{
	static const char id[] = "abababababababababababababababababababab";
	RECORDING(0);

	add_two_samples(&data);
	perf_build_id(&data, "/bin/prog", 0xab);
	READ_RECORDING();
	assert_string_equal(profile_text(prof, leaf_module(prof, 0)->build_id),
			    id);
	assert_int_equal(leaf_module(prof, 0)->inode, 7);

	AUTO(profile_free)
	struct profile *piped = profile_of(perf_as_pipe(&data));

	assert_string_equal(
		profile_text(piped, module_build_id(leaf_module(piped, 0))),
		id);
}

TEST(a_recording_from_ppc64_has_a_spare_caller)
{
	enum {
		FEATURE_RECORD = 80,
		ARCH = 6
	};
	RECORDING(PERF_CLOCK);

	perf_begin(&data, FEATURE_RECORD, 0);
	bytes_uint(&data.records, 8, ARCH);
	bytes_uint(&data.records, 4, 8);
	bytes_text(&data.records, 8, "ppc64le");
	perf_end(&data);

	AUTO(profile_free)
	struct profile *prof = profile_of(perf_as_pipe(&data));

	assert_fact(prof, FACT_SPARE_CALLER, 1);
}

TEST(a_short_build_id_loses_its_padding)
{
	RECORDING(0);
	add_two_samples(&data);
	perf_build_id(&data, "/bin/prog", 0xab);
	memset(data.build_ids.buf.at + 12 + 8, 0, 12);
	READ_RECORDING();
	assert_string_equal(profile_text(prof, leaf_module(prof, 0)->build_id),
			    "abababababababab");
}

TEST(an_unfinished_file_keeps_its_whole_records)
{
	RECORDING(0);
	add_two_samples(&data);

	const size_t end = 104 + 8 + 144 + data.records.buf.len;

	perf_sample(&data, PERF_USER, 40, 0x1030, 9, NO_WORDS);

	const struct span file = span_first(perf_as_file(&data), end + 11);

	bytes_patch(&data.file, 48, 8, 0);

	AUTO(profile_free) struct profile *prof = profile_of(file);

	assert_stacks(prof, "cycles", TWO_SAMPLES);
	assert_fact(prof, FACT_UNFINISHED, 1);
	assert_fact(prof, FACT_TRUNCATED_AT, end);
}

TEST(a_file_cut_at_any_byte_is_refused_or_marked)
{
	RECORDING(0);
	add_two_samples(&data);
	perf_build_id(&data, "/bin/prog", 1);

	const struct span file = perf_as_file(&data);

	for (size_t len = 8; len < file.len; len++) {
		AUTO(profile_free)
		struct profile *prof = profile_new(FULL_DETAIL);
		AUTO(error_free)
		struct error *err = read_bytes(prof, span_first(file, len));

		assert_true(
			len < 104 + 8 + 144
				? err != NULL
				: !err && has_fact(prof, FACT_TRUNCATED_AT));
	}
}

TEST(text_after_a_pipe_is_reported_and_the_samples_kept)
{
	RECORDING(0);
	add_two_samples(&data);

	const size_t end = perf_as_pipe(&data).len;

	buffer_puts(&data.records.buf, "[ perf record: Woken up 1 times ]\n");

	AUTO(profile_free)
	struct profile *prof = profile_of(perf_as_pipe(&data));

	assert_stacks(prof, "cycles", TWO_SAMPLES);
	assert_fact(prof, FACT_TRUNCATED_AT, end);
}

TEST(a_sample_that_claims_too_much_is_stepped_over)
{
	RECORDING(.fields = PERF_WITH_CHAIN);
	perf_sample(&data, PERF_USER, 1, 0x10, 1, WORDS(UINT64_C(1) << 61));
	perf_sample(&data, PERF_USER, 2, 0x20, 1, WORDS(0));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+20=1");
	assert_fact(prof, FACT_BAD_RECORDS, 1);
}

static void assert_refused(size_t place, uint64_t value, const char *message)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);
	RECORDING(0);
	const struct span file = perf_as_file(&data);

	bytes_patch(&data.file, place, 8, value);
	assert_error(read_bytes(prof, file), message);
}

TEST(a_bad_header_is_refused_with_its_cause)
{
	assert_refused(0, 0x454c494646524550, "version 1");
	assert_refused(8, 40, "the header's size is 40");
	assert_refused(16, 1, "one takes at least 80");
	assert_refused(32, UINT64_C(1) << 60, "the list of events");
	assert_refused(32, 0, "names no event");
	assert_refused(40, 99999, "should begin at byte 99999");
	assert_refused(72, 1 << 19, "perf stat record");
	assert_refused(72, 1 << 24, "name the folder");
	assert_refused(104 + 8 + 136, 99999, "99999 bytes of ids");
}

TEST(the_queue_sorts_stably_up_to_a_time)
{
	SCOPED(queue_clear) struct queue queue = { 0 };
	struct item last = { 0 };
	struct item *next = NULL, *several[100];
	int32_t popped = 0;

	for (int32_t i = 0; i < 50000; i++) {
		struct item *item = queue_push(
			&queue, (uint64_t)(i * 7919 % 1000), sizeof(*item));

		item->tid = i;
	}
	assert_int_equal(
		queue_pop(&(struct queue){ 0 }, UINT64_MAX, 0, &next, 1), 0);
	for (; queue_pop(&queue, 499, 0, &next, 1); popped++) {
		assert_true(!popped || next->time_ns > last.time_ns ||
			    (next->time_ns == last.time_ns &&
			     next->tid > last.tid));
		last = *next;
	}
	assert_int_equal(popped, 25000);
	assert_int_equal(queue.bytes, 25000 * sizeof(last));
	assert_int_equal(queue_pop(&queue, UINT64_MAX, 24990 * sizeof(last),
				   several, ARRAY_LEN(several)),
			 10);
	assert_int_equal(
		queue_pop(&queue, UINT64_MAX, 0, several, ARRAY_LEN(several)),
		100);
	assert_int_equal(several[99]->time_ns, 502);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			files_and_pipes_agree_in_both_byte_orders_at_any_attr_size),
		cmocka_unit_test(
			records_may_straddle_compressed_records_of_either_type),
		cmocka_unit_test(bytes_outside_a_records_size_are_skipped),
		cmocka_unit_test(simpleperf_records_may_pass_64_kib),
		cmocka_unit_test(events_are_kept_apart_even_with_one_name),
		cmocka_unit_test(a_group_read_weighs_each_member_by_its_growth),
		cmocka_unit_test(
			a_multiplexed_counter_is_scaled_by_its_running_time),
		cmocka_unit_test(
			time_on_another_cpu_is_not_taken_for_multiplexing),
		cmocka_unit_test(
			build_ids_reach_modules_from_a_footer_or_late_in_a_pipe),
		cmocka_unit_test(a_recording_from_ppc64_has_a_spare_caller),
		cmocka_unit_test(a_short_build_id_loses_its_padding),
		cmocka_unit_test(an_unfinished_file_keeps_its_whole_records),
		cmocka_unit_test(a_file_cut_at_any_byte_is_refused_or_marked),
		cmocka_unit_test(
			text_after_a_pipe_is_reported_and_the_samples_kept),
		cmocka_unit_test(a_sample_that_claims_too_much_is_stepped_over),
		cmocka_unit_test(a_bad_header_is_refused_with_its_cause),
		cmocka_unit_test(the_queue_sorts_stably_up_to_a_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
