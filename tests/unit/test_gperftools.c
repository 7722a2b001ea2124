// The CPU profiles of gperftools.
#include "tests/support/rows.h"

#include "base/limits.h"
#include "tests/support/gperftools_data.h"

static const uint64_t last_record[] = { 0, 1, 0 };

static void assert_location(const struct profile *prof, uint32_t stack,
			    const char *path, uint64_t file_off)
{
	const struct location *at = stack_location(prof, stack);

	assert_string_equal(
		profile_text(prof, prof->modules.at[at->module].path), path);
	assert_int_equal(at->addr, file_off);
}

TEST(every_word_size_and_byte_order_gives_the_same_stacks)
{
	for (unsigned layout = 0; layout < 4; layout++) {
		SCOPED(bytes_clear)
		struct bytes file = { .big_endian = layout & 1 };

		gperftools_sample(&file, layout & 2 ? 4 : 8);

		AUTO(profile_free)
		struct profile *prof = profile_of(buffer_span(&file.buf));
		const struct row *rows = prof->rows.at;
		const uint32_t caller = prof->stacks.at[rows[0].stack].caller;

		assert_int_equal(prof->rows.len, 2);
		assert_int_equal(rows[0].cost.samples, 3);
		assert_int_equal(prof->total.weight, 20 * NS_PER_MS);
		assert_location(prof, rows[0].stack, "/bin/mill", 0x10);
		assert_location(prof, rows[1].stack, "/lib/libflour.so",
				0x5020);
		assert_location(prof, caller, "/bin/mill", 0x84);
		assert_int_equal(prof->stacks.at[rows[1].stack].caller, caller);
	}
}

TEST(a_cut_keeps_the_whole_records_and_is_reported)
{
	enum {
		HEADER_END = 40,
		FIRST_END = 72,
		SECOND_END = 112,
		RECORDS_END = 136,
	};
	SCOPED(bytes_clear) struct bytes file = { 0 };

	gperftools_sample(&file, 8);
	for (size_t len = HEADER_END; len <= file.buf.len; len++) {
		AUTO(profile_free)
		struct profile *prof =
			profile_of(span_first(buffer_span(&file.buf), len));

		assert_int_equal(prof->total.samples,
				 3 * (len >= FIRST_END) +
					 2 * (len >= SECOND_END));
		assert_int_equal(has_fact(prof, FACT_TRUNCATED_AT) ||
					 has_fact(prof, FACT_UNFINISHED),
				 len < RECORDS_END ||
					 (len > RECORDS_END &&
					  file.buf.at[len - 1] != '\n'));
	}
}

static void assert_mapped(const char *maps, const char *path, uint64_t addr)
{
	static const uint64_t record[] = { 1, 1, 0x2010 };
	SCOPED(bytes_clear) struct bytes file = { 0 };

	gperftools_header(&file, 8);
	gperftools_words(&file, 8, record, ARRAY_LEN(record));
	gperftools_words(&file, 8, last_record, ARRAY_LEN(last_record));
	buffer_puts(&file.buf, maps);

	AUTO(profile_free)
	struct profile *prof = profile_of(buffer_span(&file.buf));

	assert_location(prof, prof->rows.at[0].stack, path, addr);
}

TEST(anonymous_code_is_a_files_only_if_it_fills_a_gap_in_it)
{
#define COPY "2000-3000 r-xp 0 0:0 0\n"
	assert_mapped("1000-2000 r--p 0 8:1 7 /mill\n" COPY
		      "3000-4000 r--p 2000 8:1 7 /mill\n",
		      "/mill", 0x1010);
	assert_mapped("1000-2000 r-xp 4000 8:1 7 /mill\n" COPY
		      "3000-4000 r-xp 6000 8:1 7 /mill\n",
		      "/mill", 0x5010);
	assert_mapped("1000-2000 r--p 0 8:1 7 /mill\n" COPY
		      "3000-4000 r--p 1000 8:1 7 /mill\n",
		      "", 0x2010);
	assert_mapped("1000-2000 r--p 0 8:1 7 /mill\n" COPY
		      "3000-4000 r--p 2000 8:1 8 /other\n",
		      "", 0x2010);
}

static void put_deep_record(struct bytes *file, size_t depth)
{
	gperftools_header(file, 8);
	bytes_uint(file, 8, 1);
	bytes_uint(file, 8, depth);
	for (size_t i = 0; i < depth; i++)
		bytes_uint(file, 8, 0x1000 + i);
	gperftools_words(file, 8, last_record, ARRAY_LEN(last_record));
}

TEST(a_stack_as_deep_as_the_profiler_keeps_is_cut)
{
	for (size_t depth = 253; depth <= 254; depth++) {
		SCOPED(bytes_clear) struct bytes file = { 0 };

		put_deep_record(&file, depth);

		AUTO(profile_free)
		struct profile *prof = profile_of(buffer_span(&file.buf));

		assert_int_equal(first_context(prof)->unwind,
				 depth == 254 ? UNWIND_CUT_DEPTH_LIMIT
					      : UNWIND_UNJUDGED);
	}
}

TEST(too_deep_a_stack_or_too_many_maps_is_refused)
{
	SCOPED(bytes_clear) struct bytes deep = { 0 };
	SCOPED(bytes_clear) struct bytes wide = { 0 };

	put_deep_record(&deep, LIMIT_STACK_DEPTH + 1);
	assert_error(error_from(buffer_span(&deep.buf)), "stack depth limit");
	put_deep_record(&wide, 1);
	for (size_t i = 0; i <= LIMIT_PROCESS_MAPS; i++)
		buffer_printf(&wide.buf, "%zx-%zx r-xp 0 0:0 0\n", 2 * i,
			      2 * i + 1);
	assert_error(error_from(buffer_span(&wide.buf)), "map");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_word_size_and_byte_order_gives_the_same_stacks),
		cmocka_unit_test(a_cut_keeps_the_whole_records_and_is_reported),
		cmocka_unit_test(
			anonymous_code_is_a_files_only_if_it_fills_a_gap_in_it),
		cmocka_unit_test(a_stack_as_deep_as_the_profiler_keeps_is_cut),
		cmocka_unit_test(too_deep_a_stack_or_too_many_maps_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
