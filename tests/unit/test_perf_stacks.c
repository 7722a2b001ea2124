// From a sample's addresses to modules and stacks.
#include "tests/support/perf_check.h"

static void sample_at(struct perf_data *data, uint64_t time_ns, uint64_t ip)
{
	perf_sample(data, PERF_USER, time_ns, ip, 1, NO_WORDS);
}

static const char *thread_of(const struct profile *prof, size_t row)
{
	return profile_text(prof,
			    row_context(prof, &prof->rows.at[row])->thread);
}

TEST(maps_follow_time_not_the_order_of_the_file)
{
	RECORDING(0);
	sample_at(&data, 20, 0x1010);
	sample_at(&data, 40, 0x1010);
	sample_at(&data, 5, 0x1010);
	for (int i = 0; i < 3; i++)
		perf_round(&data);
	perf_mmap(&data, PERF_USER, 30, 0x1000, 0x500, "/new");
	perf_mmap(&data, PERF_USER, 10, 0x1000, 0, "/old");
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+1010=1 old+10=1 new+510=1");
	assert_int_equal(leaf_module(prof, 0)->kind, MODULE_UNMAPPED);
	assert_int_equal(prof->rows.at[2].time_ns, 35);
	assert_fact(prof, FACT_WALL_NS, 35);
}

TEST(a_long_recording_is_ordered_across_its_rounds)
{
	enum {
		ROUNDS = 40,
		EACH = 5000
	};
	RECORDING(0);

	// Each round's map arrives a round after its samples.
	for (uint64_t round = 1; round <= ROUNDS + 1; round++) {
		perf_mmap(&data, PERF_USER, (round - 1) * 10000, 0x1000, 0,
			  round % 2 ? "/even" : "/odd");
		for (uint64_t i = 1; round <= ROUNDS && i <= EACH; i++)
			sample_at(&data, round * 10000 + i, 0x1000);
		perf_round(&data);
	}
	READ_RECORDING();
	assert_stacks(prof, "cycles", "odd+0=100000 even+0=100000");
}

TEST(a_child_has_a_copy_of_the_maps_until_it_execs)
{
	RECORDING(0);
	perf_comm(&data, 1, "sh", true);
	perf_mmap(&data, PERF_USER, 2, 0x1000, 0, "/sh");
	perf_fork(&data, 3, 200, 200);
	sample_at(&data, 5, 0x1001);
	perf_comm(&data, 6, "ls", true);
	sample_at(&data, 7, 0x1002);
	data.pid = data.tid = 100;
	perf_mmap(&data, PERF_USER, 4, 0x1000, 0, "/later");
	perf_fork(&data, 8, 100, 101);
	perf_comm(&data, 9, "worker", false);
	perf_exit(&data, 10);
	sample_at(&data, 11, 0x1003);
	READ_RECORDING();
	assert_stacks(prof, "cycles", "sh+1=1 +1002=1 later+3=1");
	assert_string_equal(thread_of(prof, 0), "sh:200");
	assert_string_equal(thread_of(prof, 1), "ls:200");
	assert_string_equal(thread_of(prof, 2), "worker:101");
	assert_fact(prof, FACT_THREADS, 2);
}

TEST(threads_share_rows_where_the_command_does_not_show_them)
{
	AUTO(profile_free)
	struct profile *prof =
		profile_new((struct detail){ .merges_threads = true });
	RECORDING(0);

	for (; data.tid < 103; data.tid++)
		sample_at(&data, 1, 0x10);
	assert_ok(read_bytes(prof, perf_as_file(&data)));
	assert_int_equal(prof->rows.len, 1);
	assert_fact(prof, FACT_THREADS, 3);
}

TEST(forks_cannot_multiply_the_maps_without_limit)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);
	RECORDING(0);

	for (uint64_t i = 1; i <= 4001; i++)
		perf_mmap(&data, PERF_USER, 1, i << 12, 0, "/lib");
	for (int i = 0; i < 4000; i++) {
		data.pid = data.tid = 100;
		perf_fork(&data, 2, 200, 200);
		perf_mmap(&data, PERF_USER, 2, 0, 0, "/more");
	}
	assert_error(read_bytes(prof, perf_as_file(&data)),
		     "inherited map limit");
}

TEST(memory_without_a_file_is_jit_code)
{
	RECORDING(0);
	perf_mmap(&data, PERF_USER, 1, 0x1000, 0x1000, "//anon");
	sample_at(&data, 2, 0x1010);
	perf_mmap(&data, PERF_USER, 3, 0x8000, 0, "/work/jit-100.dump");
	sample_at(&data, 4, 0x1010);
	perf_mmap(&data, PERF_USER, 5, 0x3000, 0, "/bin/gone (deleted)");
	sample_at(&data, 6, 0x3010);
	perf_mmap(&data, PERF_USER, 7, 0x5000, 0x5000, "[vdso]");
	sample_at(&data, 8, 0x5010);
	READ_RECORDING();
	assert_stacks(prof, "cycles",
		      "perf-100.map+1010=1 jit-100.dump+1010=1 gone+10=1 "
		      "[vdso]+10=1");
	assert_int_equal(leaf_module(prof, 1)->kind, MODULE_JIT);
	assert_int_equal(leaf_module(prof, 1)->low, 100);
	assert_int_equal(leaf_module(prof, 3)->kind, MODULE_VDSO);
}

TEST(a_programs_code_stays_its_own_when_it_is_copied_to_anonymous_memory)
{
	RECORDING(0);
	perf_mmap(&data, PERF_USER, 1, 0x1000, 0x4000, "/bin/mill");
	perf_mmap(&data, PERF_USER, 2, 0x1000, 0x1000, "/anon_hugepage");
	sample_at(&data, 3, 0x1010);
	// A library may have been unloaded, and its place given to a JIT.
	perf_mmap(&data, PERF_USER, 4, 0x3000, 0, "/lib/libflour.so");
	perf_mmap(&data, PERF_USER, 5, 0x3000, 0x3000, "//anon");
	sample_at(&data, 6, 0x3010);
	READ_RECORDING();
	assert_stacks(prof, "cycles", "mill+4010=1 perf-100.map+3010=1");
}

TEST(the_mode_not_the_address_chooses_the_kernels_maps)
{
	RECORDING(0);
	perf_mmap(&data, PERF_KERNEL, 0, 0x1000, 0x1000,
		  "[kernel.kallsyms]_text");
	perf_mmap(&data, PERF_KERNEL, 0, 0x3000, 0, "/lib/ext4.ko.xz");
	perf_mmap(&data, PERF_USER, 0, 0x1000, 0, "/prog");
	perf_notice(&data, 17, 0, 1, WORDS(0x5000, 16, 'b' | 'p' << 8));
	perf_build_id(&data, "[kernel.kallsyms]", 1);
	for (uint64_t ip = 0x1008; ip < 0x8000; ip += 0x2000)
		perf_sample(&data, PERF_KERNEL, 2, ip, 1, NO_WORDS);
	sample_at(&data, 3, 0x1008);
	READ_RECORDING();
	assert_stacks(prof, "cycles",
		      "[kernel.kallsyms]_text+1008=1 ext4.ko.xz+8=1 bp=1 "
		      "+7008=1 prog+8=1");
	assert_int_equal(leaf_module(prof, 0)->low, 0x1000);
	assert_int_not_equal(leaf_module(prof, 0)->build_id, 0);
	assert_int_equal(leaf_module(prof, 1)->kind, MODULE_KERNEL_MODULE);
}

TEST(callers_are_looked_up_one_byte_earlier)
{
	RECORDING(.fields = PERF_WITH_CHAIN);
	perf_mmap(&data, PERF_USER, 0, 0x1000, 0, "/p");
	perf_sample(&data, PERF_KERNEL, 1, 0x10, 1,
		    WORDS(7, PERF_KERNEL_MARK, 0x10, 0x20, PERF_USER_MARK,
			  0x1030, 0x1040, 0));
	perf_sample(&data, PERF_KERNEL, 2, 0x10, 2,
		    WORDS(2, PERF_USER_MARK, 0x1030));
	perf_sample(&data, PERF_USER, 3, 0x1030, 3, WORDS(0));
	READ_RECORDING();
	assert_stacks(prof, "cycles",
		      "p+3f;p+30;[kernel.kallsyms]+1f;[kernel.kallsyms]+10=1 "
		      "p+30;[kernel.kallsyms]+10=2 p+30=3");
	assert_int_equal(row_context(prof, prof->rows.at)->unwind,
			 UNWIND_UNJUDGED);
	assert_int_equal(leaf_module(prof, 0)->low, 0);
}

TEST(one_chain_is_another_stack_once_the_maps_change)
{
	RECORDING(.fields = PERF_WITH_CHAIN);
	for (uint64_t i = 1; i <= 2; i++) {
		perf_mmap(&data, PERF_USER, i, 0x1000, 0, i == 1 ? "/a" : "/b");
		perf_sample(&data, PERF_USER, i, 1, 1,
			    WORDS(3, PERF_USER_MARK, 1, 0x1005));
	}
	READ_RECORDING();
	assert_stacks(prof, "cycles", "a+4;+1=1 b+4;+1=1");
}

TEST(callers_in_no_map_are_one_where_no_address_is_shown)
{
	AUTO(profile_free)
	struct profile *prof = profile_new((struct detail){ .stacks = true });
	RECORDING(.fields = PERF_WITH_CHAIN);

	for (uint64_t stray = 0x50; stray < 0x53; stray++)
		perf_sample(&data, PERF_USER, 1, 1, 1, WORDS(2, 1, stray));
	assert_ok(read_bytes(prof, perf_as_file(&data)));
	assert_stacks(prof, "cycles", "+0;+1=3");
}

TEST(more_stacks_than_the_caches_hold_are_all_kept_apart)
{
	enum {
		STACKS = 330000
	};
	RECORDING(.fields = PERF_WITH_CHAIN);

	for (int pass = 0; pass < 2; pass++)
		for (uint64_t i = 1; i <= STACKS; i++)
			perf_sample(&data, PERF_USER, 1, 1, i,
				    WORDS(2, 1, i + 1));
	READ_RECORDING();
	assert_int_equal(prof->rows.len, STACKS);
	vec_each (row, &prof->rows) {
		const uint32_t caller = prof->stacks.at[row->stack].caller;

		assert_int_equal(row->cost.weight,
				 2 * stack_location(prof, caller)->addr);
	}
}

TEST(a_chain_as_deep_as_the_limit_is_cut)
{
	RECORDING(.fields = PERF_WITH_CHAIN, .max_stack = 3);
	perf_sample(&data, PERF_USER, 1, 1, 1, WORDS(3, PERF_USER_MARK, 1, 3));
	perf_sample(&data, PERF_USER, 2, 1, 1,
		    WORDS(4, PERF_USER_MARK, 1, 3, 4));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+2;+1=1 +3;+2;+1=1/cut:depth-limit");
}

TEST(a_precise_sample_replaces_the_chains_first_address)
{
	RECORDING(.fields = PERF_WITH_CHAIN, .flags = 2 << 15);
	perf_sample(&data, PERF_USER, 1, 1, 1, WORDS(3, PERF_USER_MARK, 5, 9));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+8;+1=1");
}

TEST(a_deferred_chain_joins_its_samples)
{
	RECORDING(.fields = PERF_WITH_CHAIN);
	for (uint64_t cookie = 76; cookie <= 77; cookie++)
		perf_sample(
			&data, PERF_KERNEL, cookie, 1, cookie,
			WORDS(4, PERF_KERNEL_MARK, 1, (uint64_t)-640, cookie));
	perf_notice(&data, 22, 0, 80, WORDS(77, 2, 0x10, 0x20));
	READ_RECORDING();
	assert_stacks(prof, "cycles",
		      "[kernel.kallsyms]+1=76 +1f;+10;[kernel.kallsyms]+1=77");
}

TEST(the_branch_call_stack_stands_for_the_users_chain)
{
	RECORDING(.fields = PERF_WITH_CHAIN | PERF_WITH_BRANCHES,
		  .branch_type = 1 << 11 | 1 << 17);
	perf_sample(&data, PERF_USER, 1, 1, 1,
		    WORDS(3, PERF_USER_MARK, 1, 0xbad, 2, 0, 0x10, 1, 0, 0x20,
			  0x11, 0));
	READ_RECORDING();
	assert_stacks(prof, "cycles", "+20;+10;+1=1");
}

// Gives the pc and the first word of the stack.
static enum unwind unwind_once(void *calls,
			       const struct unwind_request *request,
			       u64_vec *run_addrs_out)
{
	++*(int *)calls;
	assert_int_equal(request->machine, MACHINE_X86_64);
	assert_int_equal(request->known, 0xffff);
	assert_int_equal(request->registers[3], 0xb);
	assert_int_equal(request->registers[X86_64_SP], 0x5b);
	assert_int_equal(request->registers[15], 15);
	assert_int_equal(request->stack.len, 8);
	assert_non_null(address_space_find(request->space, request->pc));
	run_addrs_out->len = 0;
	vec_push(run_addrs_out, request->pc);
	vec_push(run_addrs_out, 0x1000U + (uint8_t)request->stack.at[0]);
	return UNWIND_WHOLE;
}

static void assert_unwound(bool wants_stacks, int expected_calls,
			   const char *expected)
{
	RECORDING(.fields = PERF_WITH_CHAIN | PERF_WITH_STACK,
		  .registers = 0xff0fff);
#define USER_STATE                                                           \
	2, 0xa, 0xb, 0xc, 0xd, 0, 0, 0, 0x5b, 0x1010, 0, 0, 0, 8, 9, 10, 11, \
		12, 13, 14, 15, 16, 0x44, 0xbad, 8
	perf_mmap(&data, PERF_USER, 0, 0x1000, 0, "/p");
	perf_sample(&data, PERF_USER, 1, 0x1010, 1, WORDS(0, USER_STATE));
	perf_sample(&data, PERF_KERNEL, 2, 5, 2,
		    WORDS(3, PERF_KERNEL_MARK, 5, 7, USER_STATE));

	int calls = 0;
	AUTO(profile_free)
	struct profile *prof =
		profile_new((struct detail){ .stacks = wants_stacks });
	AUTO(source_free)
	struct source *src = source_from_memory("input", perf_as_file(&data));
	const struct unwinder unwinder = { .unwind = unwind_once,
					   .context = &calls };

	assert_ok(read_source(
		&(struct reading){ .prof = prof, .unwinder = &unwinder }, src));
	assert_int_equal(calls, expected_calls);
	assert_stacks(prof, "cycles", expected);
}

TEST(a_copied_stack_is_unwound_only_where_stacks_are_wanted)
{
	assert_unwound(true, 2,
		       "p+44;p+10=1/whole p+44;p+10;[kernel.kallsyms]+6;"
		       "[kernel.kallsyms]+5=2/whole");
	assert_unwound(false, 0, "p+10=1 [kernel.kallsyms]+5=2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_follow_time_not_the_order_of_the_file),
		cmocka_unit_test(a_long_recording_is_ordered_across_its_rounds),
		cmocka_unit_test(a_child_has_a_copy_of_the_maps_until_it_execs),
		cmocka_unit_test(
			threads_share_rows_where_the_command_does_not_show_them),
		cmocka_unit_test(forks_cannot_multiply_the_maps_without_limit),
		cmocka_unit_test(memory_without_a_file_is_jit_code),
		cmocka_unit_test(
			a_programs_code_stays_its_own_when_it_is_copied_to_anonymous_memory),
		cmocka_unit_test(
			the_mode_not_the_address_chooses_the_kernels_maps),
		cmocka_unit_test(callers_are_looked_up_one_byte_earlier),
		cmocka_unit_test(
			one_chain_is_another_stack_once_the_maps_change),
		cmocka_unit_test(
			callers_in_no_map_are_one_where_no_address_is_shown),
		cmocka_unit_test(
			more_stacks_than_the_caches_hold_are_all_kept_apart),
		cmocka_unit_test(a_chain_as_deep_as_the_limit_is_cut),
		cmocka_unit_test(
			a_precise_sample_replaces_the_chains_first_address),
		cmocka_unit_test(a_deferred_chain_joins_its_samples),
		cmocka_unit_test(
			the_branch_call_stack_stands_for_the_users_chain),
		cmocka_unit_test(
			a_copied_stack_is_unwound_only_where_stacks_are_wanted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
