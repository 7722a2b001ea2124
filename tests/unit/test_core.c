#include "tests/support/check.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/together.h"
#include "model/address_space.h"
#include "model/names.h"

TEST(cursor_yields_zeros_and_keeps_the_first_bad_offset)
{
	struct cursor in = cursor_over(span_of("\1\2\3\4\5"), 100, true);

	assert_int_equal(cursor_u16(&in), 0x0102);
	assert_int_equal(cursor_u32(&in), 0);
	assert_int_equal(cursor_u8(&in), 0);
	assert_true(cursor_failed(&in));
	assert_error(cursor_error(&in, "a header"), "at byte 102");
}

TEST(numbers_that_overflow_or_trail_are_refused)
{
	uint64_t n = 0;
	double x = 0;

	assert_true(span_to_u64(span_of("18446744073709551615"), &n));
	assert_false(span_to_u64(span_of("18446744073709551616"), &n));
	assert_false(span_to_u64(span_of("12a"), &n));
	assert_true(span_to_hex(span_of("0xfF"), &n) && n == 255);
	assert_true(span_to_decimal(span_of("1,25"), &x) && x == 1.25);
	assert_false(span_to_decimal(span_of("1,2.5"), &x));
	assert_false(span_to_decimal(span_of("."), &x));
}

TEST(interned_entries_keep_their_index_as_the_table_grows)
{
	AUTO_TABLE TABLE(uint64_t) table = { 0 };

	for (int pass = 0; pass < 2; pass++)
		for (uint64_t i = 0; i < 10000; i++) {
			const uint64_t key = i << 32;

			assert_int_equal(table_intern(&table, &key), i);
		}
}

TEST(entries_added_without_a_search_are_found_later_and_in_a_copy)
{
	AUTO_TABLE TABLE(uint32_t) table = { 0 };
	AUTO_TABLE __typeof__(table) copy = { 0 };

	for (uint32_t i = 0; i < 1000; i++)
		vec_push(&table, 2 * i);
	table_share(&copy, &table);
	assert_int_equal(table_intern(&copy, &(uint32_t){ 1998 }), 999);
	assert_int_equal(table_intern(&copy, &(uint32_t){ 7 }), 1000);
	table_drop_index(&copy);
	for (uint32_t i = 0; i < 1000; i++) {
		assert_int_equal(table_intern(&table, &(uint32_t){ 2 * i }), i);
		assert_int_equal(table_intern(&copy, &(uint32_t){ 2 * i }), i);
	}
	assert_int_equal(table.len, 1000);
}

TEST(integers_of_every_length_are_written_in_full)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	for (uint64_t power = 1, digits = 1; digits <= 20;
	     digits++, power *= 10) {
		AUTO_FREE char *wanted =
			xasprintf("%" PRIu64 "%" PRIu64, power - 1, power);

		text.len = 0;
		buffer_put_u64(&text, power - 1);
		buffer_put_u64(&text, power);
		assert_string_equal(buffer_text(&text), wanted);
	}
}

TEST(fixed_point_numbers_keep_their_zeros)
{
	static const struct {
		uint64_t digits;
		size_t places;
		const char *text;
	} cases[] = { { 0, 0, "0" },
		      { 0, 3, "0.000" },
		      { 5, 2, "0.05" },
		      { 100, 2, "1.00" },
		      { 99, 2, "0.99" },
		      { 120, 0, "120" },
		      { 1020304, 3, "1020.304" },
		      { 1, 9, "0.000000001" },
		      { UINT64_MAX, 1, "1844674407370955161.5" } };

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		SCOPED(buffer_clear) struct buffer text = { 0 };

		buffer_put_fixed(&text, cases[i].digits, cases[i].places, 0);
		assert_string_equal(buffer_text(&text), cases[i].text);
	}
}

static void *wait_for_lock(void *lock)
{
	pthread_mutex_lock(lock);
	pthread_mutex_unlock(lock);
	return NULL;
}

TEST(a_thread_started_aside_may_use_the_same_cpus_as_its_parent)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	cpu_set_t before, ours, theirs;
	pthread_t thread;

	assert_int_equal(sched_getaffinity(0, sizeof(before), &before), 0);
	pthread_mutex_lock(&lock);
	assert_int_equal(
		thread_start_on_other_cpu(wait_for_lock, &lock, &thread), 0);
	assert_int_equal(
		pthread_getaffinity_np(thread, sizeof(theirs), &theirs), 0);
	pthread_mutex_unlock(&lock);
	pthread_join(thread, NULL);
	assert_int_equal(sched_getaffinity(0, sizeof(ours), &ours), 0);
	assert_true(CPU_EQUAL(&before, &theirs) && CPU_EQUAL(&before, &ours));
}

TEST(rows_that_were_appended_or_changed_are_found_later)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);
	struct row row = { .cost.samples = 1 };

	for (row.stack = 0; row.stack < 3000; row.stack++)
		if (row.stack < 1000)
			profile_add(prof, &row);
		else
			profile_append(prof, &row);
	vec_each (each, &prof->rows)
		each->stack++;
	profile_rows_changed(prof);
	for (row.stack = 1; row.stack <= 3000; row.stack++)
		profile_add(prof, &row);
	assert_int_equal(prof->rows.len, 3000);
	assert_int_equal(prof->total.samples, 6000);
}

TEST(sorting_by_a_member_keeps_the_order_of_equals)
{
	struct item {
		uint64_t place, key;
	};
	AUTO_VEC VEC(struct item) items = { 0 };

	for (uint64_t i = 0; i < 5000; i++)
		vec_push(&items,
			 (struct item){ i, i * 7919 % 101 << (i % 57) });
	vec_sort_by(&items, key);
	for (size_t i = 1; i < items.len; i++) {
		const struct item *a = &items.at[i - 1], *b = a + 1;

		assert_true(a->key < b->key ||
			    (a->key == b->key && a->place < b->place));
	}
}

TEST(clones_fold_into_their_function_and_dotted_names_do_not)
{
	static const char *const cases[][2] = {
		{ "f.isra.0", "f" },
		{ "f.part.0.cold", "f" },
		{ "f.constprop.0.isra.0", "f" },
		{ "f.cold", "f" },
		{ "f.llvm.1234", "f" },
		{ "g(int) [clone .cold]", "g(int)" },
		{ "cos.N", "cos.N" },
		{ "os.clone", "os.clone" },
		{ "main.func1.2", "main.func1.2" },
		{ "f._omp_fn.0", "f._omp_fn.0" },
		{ ".cold", ".cold" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_true(span_is(clone_origin(span_of(cases[i][0])),
				    cases[i][1]));
}

TEST(new_mapping_splits_the_one_under_it)
{
	SCOPED(address_space_clear) struct address_space space = { 0 };

	address_space_map(&space, &(struct mapping){ 100, 400, 1000, 1 });
	address_space_map(&space, &(struct mapping){ 200, 300, 0, 2 });
	assert_int_equal(address_space_find(&space, 199)->module, 1);
	assert_int_equal(address_space_find(&space, 200)->module, 2);
	assert_int_equal(
		mapping_module_addr(address_space_find(&space, 300), 300),
		1200);
	assert_null(address_space_find(&space, 400));
	address_space_map(&space, &(struct mapping){ 50, 350, 0, 3 });
	assert_int_equal(space.mappings.len, 2);
}

TEST(runs_of_one_name_are_numbered)
{
	static const char *const names[][2] = {
		{ "g", "g" },	  { "g", "g#2" }, { "g#2", "g#3" },
		{ "g#5", "g#5" }, { "g", "g#4" }, { "g", "g#6" }
	};
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		const uint32_t run =
			profile_add_run(prof, names[i][0], &recorder_producer);

		assert_string_equal(profile_text(prof, prof->runs.at[run].name),
				    names[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			cursor_yields_zeros_and_keeps_the_first_bad_offset),
		cmocka_unit_test(numbers_that_overflow_or_trail_are_refused),
		cmocka_unit_test(
			interned_entries_keep_their_index_as_the_table_grows),
		cmocka_unit_test(
			entries_added_without_a_search_are_found_later_and_in_a_copy),
		cmocka_unit_test(integers_of_every_length_are_written_in_full),
		cmocka_unit_test(fixed_point_numbers_keep_their_zeros),
		cmocka_unit_test(
			a_thread_started_aside_may_use_the_same_cpus_as_its_parent),
		cmocka_unit_test(
			rows_that_were_appended_or_changed_are_found_later),
		cmocka_unit_test(sorting_by_a_member_keeps_the_order_of_equals),
		cmocka_unit_test(
			clones_fold_into_their_function_and_dotted_names_do_not),
		cmocka_unit_test(new_mapping_splits_the_one_under_it),
		cmocka_unit_test(runs_of_one_name_are_numbered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
