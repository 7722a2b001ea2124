#include "tests/support/rows.h"

#include "readers/gmon/layout.h"
#include "tests/support/gmon_data.h"

#define GMON(words, big)                                   \
	SCOPED(gmon_data_clear)                            \
	struct gmon_data data = { .out.big_endian = (big), \
				  .word_size = (words) }
#define READ_GMON()        \
	AUTO(profile_free) \
	struct profile *prof = profile_of(buffer_span(&data.out.buf))

static void assert_usual_contents(const struct profile *prof)
{
	assert_int_equal(prof->rows.len, 2);
	assert_int_equal(prof->total.samples, 7);
	assert_int_equal(prof->total.calls, 5);
	assert_int_equal(stack_location(prof, prof->rows.at[0].stack)->addr,
			 0x1008);
	assert_int_equal(stack_location(prof, prof->rows.at[0].stack)->width,
			 4);
	assert_int_equal(stack_location(prof, prof->rows.at[1].stack)->addr,
			 0x1024);
	assert_false(has_fact(prof, FACT_TRUNCATED_AT));
}

static void add_bsd_header(struct gmon_data *data, size_t more_bytes)
{
	bytes_uint(&data->out, data->word_size, 0x1000);
	bytes_uint(&data->out, data->word_size, 0x1040);
	bytes_uint(&data->out, 4, 2 * data->word_size + 4 + more_bytes + 32);
}

static void add_bsd(struct gmon_data *data, const char *spare, uint64_t calls)
{
	add_bsd_header(data, 20);
	bytes_uint(&data->out, 4, 0x51879);
	bytes_uint(&data->out, 4, 1000);
	bytes_text(&data->out, 12, spare);
	gmon_data_bins(data, 7);
	gmon_data_arc(data, 0x1010, 0x1024, data->word_size, calls);
}

TEST(gnu_layout_reads_in_every_word_size_and_byte_order)
{
	for (unsigned shape = 0; shape < 4; shape++) {
		GMON(shape & 1 ? 4 : 8, shape & 2);
		gmon_data_usual(&data, 100);
		READ_GMON();

		assert_usual_contents(prof);
		assert_int_equal(prof->total.weight, 70 * NS_PER_MS);
	}
}

TEST(bsd_layout_reads_in_every_word_size_and_byte_order)
{
	for (unsigned shape = 0; shape < 4; shape++) {
		GMON(shape & 1 ? 4 : 8, shape & 2);
		add_bsd(&data, "", 5);
		READ_GMON();

		assert_usual_contents(prof);
		assert_int_equal(prof->total.weight, 7 * NS_PER_MS);
	}
}

TEST(junk_that_mingw_leaves_is_not_counted)
{
	GMON(8, false);
	add_bsd(&data, "\x20\x01junk bytes", UINT64_C(0x7ffb00000005));
	READ_GMON();

	assert_usual_contents(prof);
}

TEST(old_bsd_layout_has_ticks_and_no_seconds)
{
	for (unsigned shape = 0; shape < 4; shape++) {
		GMON(shape & 1 ? 4 : 8, shape & 2);
		add_bsd_header(&data, 0);
		gmon_data_bins(&data, 7);
		gmon_data_arc(&data, 0x1010, 0x1024, data.word_size, 5);
		READ_GMON();

		assert_usual_contents(prof);
		assert_first_event(prof, "cpu/count");
		assert_false(has_fact(prof, FACT_RATE_MILLIHZ));
	}
}

TEST(ld_profile_arcs_count_from_the_low_address)
{
	GMON(8, false);
	gmon_data_header(&data, 0x1ffff);
	bytes_uint(&data.out, 4, 0);
	gmon_data_histogram(&data, 0x1000, 100, "seconds", 7);
	bytes_uint(&data.out, 4, 1);
	bytes_uint(&data.out, 4, 1);
	gmon_data_arc(&data, 0, 0x24, 4, 5);
	gmon_data_arc(&data, 0, 0, 4, 0);
	READ_GMON();

	assert_usual_contents(prof);
	assert_int_equal(prof->stacks.at[prof->rows.at[1].stack].caller, 0);
}

TEST(repeated_histograms_add_up_past_16_bits)
{
	GMON(8, false);
	gmon_data_header(&data, 1);
	for (int i = 0; i < 2; i++) {
		bytes_uint(&data.out, 1, 0);
		gmon_data_histogram(&data, 0x1000, 100, "seconds", 60000);
	}
	READ_GMON();

	vec_each (row, &prof->rows)
		assert_int_equal(row->stack, prof->rows.at[0].stack);
	assert_int_equal(prof->total.samples, 120000);
}

TEST(block_counts_are_stepped_over_in_both_forms)
{
	for (size_t count_size = 4; count_size <= 8; count_size += 4) {
		GMON(8, false);
		gmon_data_usual(&data, 100);
		bytes_uint(&data.out, 1, 2);
		bytes_uint(&data.out, count_size, 1);
		bytes_uint(&data.out, 8, 0x1004);
		bytes_uint(&data.out, 8, 99);
		READ_GMON();

		assert_usual_contents(prof);
	}
}

TEST(other_unit_than_seconds_is_an_event_of_its_own)
{
	GMON(4, false);
	gmon_data_header(&data, 1);
	bytes_uint(&data.out, 1, 0);
	gmon_data_histogram(&data, 0x1000, 1, "cycles", 7);
	READ_GMON();

	assert_first_event(prof, "cycles/count");
}

TEST(files_are_summed_each_at_its_own_rate)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);

	for (uint32_t rate_hz = 100; rate_hz <= 1000; rate_hz *= 10) {
		GMON(8, false);
		gmon_data_usual(&data, rate_hz);
		assert_ok(read_bytes(prof, buffer_span(&data.out.buf)));
	}
	assert_int_equal(prof->total.weight, 77 * NS_PER_MS);
	assert_int_equal(prof->runs.len, 3);
}

TEST(cut_arc_leaves_the_samples_and_is_noted)
{
	GMON(8, false);
	gmon_data_usual(&data, 100);
	data.out.buf.len -= 3;
	READ_GMON();

	assert_int_equal(prof->total.samples, 7);
	assert_int_equal(prof->total.calls, 0);
	assert_fact(prof, FACT_TRUNCATED_AT, data.out.buf.len);
}

TEST(unknown_tag_reports_its_offset)
{
	GMON(8, false);
	gmon_data_usual(&data, 100);
	bytes_uint(&data.out, 1, 9);

	assert_error(error_from(buffer_span(&data.out.buf)), "at byte 114");
}

TEST(count_of_bins_is_checked_against_the_file)
{
	GMON(8, false);
	gmon_data_usual(&data, 100);
	bytes_patch(&data.out, 37, 4, UINT32_MAX);

	assert_error(error_from(buffer_span(&data.out.buf)), "4294967295 bins");
}

// glibc's own formula, run forwards, is the judge of where each bin starts.
TEST(bins_start_where_the_writer_put_them)
{
	static const struct gmon_histogram shapes[] = {
		{ .low = 0x1000, .high = 0x1000 + 4956, .nbins = 1240 },
		{ .low = 0x400000, .high = 0x400000 + 497700, .nbins = 124428 },
	};

	for (size_t i = 0; i < ARRAY_LEN(shapes); i++) {
		const struct gmon_histogram *hist = &shapes[i];
		const uint64_t scale =
			(uint64_t)((float)(2 * hist->nbins) /
				   (float)(hist->high - hist->low) * 65536);

		for (uint64_t pc = hist->low; pc < hist->high; pc++) {
			const uint64_t bin =
				(pc - hist->low) / 2 * scale / 65536;

			assert_in_range(pc, gmon_bin_start(hist, bin),
					gmon_bin_start(hist, bin + 1) - 1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			gnu_layout_reads_in_every_word_size_and_byte_order),
		cmocka_unit_test(
			bsd_layout_reads_in_every_word_size_and_byte_order),
		cmocka_unit_test(junk_that_mingw_leaves_is_not_counted),
		cmocka_unit_test(old_bsd_layout_has_ticks_and_no_seconds),
		cmocka_unit_test(ld_profile_arcs_count_from_the_low_address),
		cmocka_unit_test(repeated_histograms_add_up_past_16_bits),
		cmocka_unit_test(block_counts_are_stepped_over_in_both_forms),
		cmocka_unit_test(
			other_unit_than_seconds_is_an_event_of_its_own),
		cmocka_unit_test(files_are_summed_each_at_its_own_rate),
		cmocka_unit_test(cut_arc_leaves_the_samples_and_is_noted),
		cmocka_unit_test(unknown_tag_reports_its_offset),
		cmocka_unit_test(count_of_bins_is_checked_against_the_file),
		cmocka_unit_test(bins_start_where_the_writer_put_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
