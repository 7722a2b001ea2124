// The list of runtime code, and what it leaves to the user.
#include "model/own_code.h"
#include "model/runtime.h"
#include "tests/support/check.h"

TEST(programs_are_not_taken_for_libraries)
{
	assert_int_equal(runtime_module("/home/a/ld-new"), RUNTIME_NONE);
	assert_int_equal(runtime_module("libc-test"), RUNTIME_NONE);
	assert_int_equal(runtime_module("libc-client.so.2"), RUNTIME_NONE);
	assert_int_equal(runtime_module("/usr/bin/ld.gold"), RUNTIME_NONE);
	assert_int_equal(runtime_module("libc-2.17.so"), RUNTIME_LIBC);
	assert_int_equal(runtime_module("ld-2.31.so"), RUNTIME_LOADER);
	assert_int_equal(runtime_module("ld-linux-x86-64.so.2"),
			 RUNTIME_LOADER);
	assert_int_equal(runtime_module("libgomp-a34b3233.so.1"),
			 RUNTIME_OPENMP);
	assert_true(runtime_is_system_module("/usr/lib64/libz.so.1"));
	assert_false(runtime_is_system_module("/home/a/libz.so.1"));
	assert_false(runtime_is_system_module(
		"/usr/lib/postgresql/15/bin/postgres"));
}

static enum code_kind kind_in(const char *text, const char *function)
{
	AUTO(profile_free) struct profile *prof = profile_of(span_of(text));
	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	for (uint32_t i = 1; i < prof->functions.len; i++)
		if (!strcmp(function_name(prof, i), function))
			return kinds[i];
	fail_msg("there is no %s", function);
	return CODE_SYSTEM;
}

static enum code_kind kind_by_name(const char *function)
{
	AUTO_FREE char *text = xasprintf("main;%s 1\n", function);

	return kind_in(text, function);
}

TEST(names_alone_tell_the_runtime)
{
	static const char *const own[] = {
		"main",
		"lock",
		"_bt_compare",
		"__parlib_MOD_smooth",
		"main.work",
		"[mill]",
		"libmill.so`grind",
		"std::vector<int> shop::top<int>()",
		"core::Engine::run()",
		"read(Config&)",
		"sort._omp_fn.0",
		"com/shop/Cart.add",
		"<app::Row as core::fmt::Debug>::fmt",
	};
	static const char *const system[] = {
		"void std::sort<shop::Row*>(shop::Row*)",
		"_ZNSt6vectorIiE5clearEv",
		"__memmove_avx_unaligned",
		"malloc",
		"operator new(unsigned long)",
		"runtime.mallocgc",
		"encoding/json.Marshal",
		"java/util/HashMap.get",
		"<alloc::vec::Vec<app::Row> as core::ops::Drop>::drop",
		"_gfortran_matmul_r8",
		"work@plt",
		"[libc.so.6]",
		"[[vdso]]",
		"libgomp.so.1`0x1f00",
		"libstdc++.so.6+0x10",
		"deflate (/usr/lib/libz.so.1)",
		"[unknown]",
		"loads (/usr/lib/python3.11/json/__init__.py:3)",
	};

	for (size_t i = 0; i < ARRAY_LEN(own); i++)
		if (kind_by_name(own[i]) != CODE_OWN)
			fail_msg("%s is not the user's", own[i]);
	for (size_t i = 0; i < ARRAY_LEN(system); i++)
		if (kind_by_name(system[i]) != CODE_SYSTEM)
			fail_msg("%s is not the system's", system[i]);
	assert_int_equal(kind_by_name("__libc_start_main@@GLIBC_2.34"),
			 CODE_ENTRY);
	assert_int_equal(kind_by_name("gomp_team_barrier_wait_end"),
			 CODE_OPENMP_SPIN);
	assert_int_equal(kind_by_name("opal_progress"), CODE_MPI_SPIN);
	assert_int_equal(kind_in("main;do_syscall_64;vfs_read 1\n", "vfs_read"),
			 CODE_SYSTEM);
}

TEST(modules_outrank_names)
{
	static const char script[] = "app 1 1.0: 1 cycles:\n"
				     "\tffffffffc0a01234 xfs_read ([xfs])\n"
				     "\t1 deflate (/usr/lib/libz.so.1)\n"
				     "\t2 fgets (/usr/lib/libc.so.6)\n"
				     "\t3 select (/usr/bin/app)\n"
				     "\t4 [unknown] (/usr/bin/app)\n\n";

	assert_int_equal(kind_in(script, "xfs_read"), CODE_SYSTEM);
	assert_int_equal(kind_in(script, "deflate"), CODE_SYSTEM);
	assert_int_equal(kind_in(script, "select"), CODE_OWN);
	assert_int_equal(kind_in(script, "[unknown]"), CODE_OWN);
}

TEST(a_frame_without_a_module_may_lie_inside_the_c_library)
{
	static const char script[] =
		"app 1 1.0: 1 cycles:\n"
		"\t1 search_list (inlined)\n"
		"\t2 _dl_map_object (/lib/ld-linux-x86-64.so.2)\n"
		"\t3 load (inlined)\n"
		"\t4 start_thread (/lib/libc.so.6)\n\n";

	assert_int_equal(kind_in(script, "search_list"), CODE_SYSTEM);
	assert_int_equal(kind_in(script, "load"), CODE_OWN);
}

static uint32_t add_frame(struct profile *prof, const char *name,
			  const char *file, uint32_t outer)
{
	const struct function function = { .name = profile_string(prof, name) };
	const struct frame frame = {
		.function = profile_function(prof, &function),
		.file = profile_string(prof, file),
		.outer = outer,
	};

	return profile_frame(prof, &frame);
}

TEST(an_inlined_header_is_not_the_users)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);
	const uint32_t outer = add_frame(prof, "main", "/src/a.c", 0);
	const uint32_t own = add_frame(prof, "free", "/src/pool.h", outer);
	const uint32_t leaf =
		add_frame(prof, "gsl_get", "/usr/include/gsl.h", own);
	const uint32_t stack =
		profile_stack(prof, 0, profile_named(prof, 0, leaf));
	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	assert_int_equal(innermost_own_frame(prof, kinds, stack), own);
}

TEST(gos_library_is_wherever_its_runtime_is)
{
	static const char *const roots[] = { "C:/Program Files/Go/src/", "" };

	for (size_t i = 0; i < ARRAY_LEN(roots); i++) {
		AUTO(profile_free)
		struct profile *prof = profile_new(FULL_DETAIL);
		AUTO_FREE char *proc = xasprintf("%sruntime/proc.go", roots[i]);
		AUTO_FREE char *atof = xasprintf("%sstrconv/atof.go", roots[i]);
		const uint32_t frames[] = {
			add_frame(prof, "runtime.schedule", proc, 0),
			add_frame(prof, "strconv.ParseFloat", atof, 0),
			add_frame(prof, "mill/io.Read", "mill/io/read.go", 0),
		};

		for (size_t k = 0; k < ARRAY_LEN(frames); k++)
			profile_named(prof, 0, frames[k]);

		AUTO_FREE uint8_t *kinds = code_kinds(prof);

		for (size_t k = 0; k < ARRAY_LEN(frames); k++)
			assert_int_equal(
				frame_code_kind(prof, kinds, frames[k]),
				k < 2 ? CODE_SYSTEM : CODE_OWN);
	}
}

// A stream gives a function the lines of what was inlined into it.
TEST(frames_that_a_binary_has_replaced_do_not_count)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);
	const uint32_t own = add_frame(prof, "parse", "/src/a.cc", 0);

	add_frame(prof, "parse", "/usr/include/c++/12/regex", 0);
	add_frame(prof, "parse", "/usr/include/c++/12/string", 0);
	profile_named(
		prof, 0,
		add_frame(prof, "size", "/usr/include/c++/12/string", own));

	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	assert_int_equal(frame_code_kind(prof, kinds, own), CODE_OWN);
}

TEST(without_inlined_frames_a_headers_line_proves_little)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);
	const char *header = "/usr/include/rapidjson/reader.h";
	const uint32_t own = add_frame(prof, "shop::load()", header, 0);
	const uint32_t other = add_frame(prof, "rapidjson::Parse()", header, 0);

	profile_named(prof, 0, own);
	profile_named(prof, 0, other);

	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	assert_int_equal(frame_code_kind(prof, kinds, own), CODE_OWN);
	assert_int_equal(frame_code_kind(prof, kinds, other), CODE_SYSTEM);
}

static uint32_t add_point(struct profile *prof, uint32_t module, uint64_t addr,
			  const char *name, const char *file)
{
	const uint32_t frame = add_frame(prof, name, file, 0);

	profile_location(prof, &(struct location){ .addr = addr,
						   .module = module,
						   .kind = LOCATION_POINT,
						   .given = frame,
						   .frame = frame });
	return frame;
}

TEST(a_static_program_holds_the_c_library_last_and_without_lines)
{
	for (int has_lines = 0; has_lines < 2; has_lines++) {
		AUTO(profile_free)
		struct profile *prof = profile_new(FULL_DETAIL);
		const uint32_t app = profile_module(
			prof,
			&(struct module){ .kind = MODULE_FILE,
					  .path = profile_string(prof, "app"),
					  .traits = 1U << TRAIT_STATIC });
		const uint32_t own = add_point(prof, app, 0x100, "lock",
					       has_lines ? "a.c" : "");
		const uint32_t archive =
			add_point(prof, app, 0x200, "write_float", "");

		add_point(prof, app, 0x300, "__libc_start_call_main", "");

		const uint32_t libc =
			add_point(prof, app, 0x400, "hack_digit", "");
		AUTO_FREE uint8_t *kinds = code_kinds(prof);

		assert_int_equal(frame_code_kind(prof, kinds, own), CODE_OWN);
		assert_int_equal(frame_code_kind(prof, kinds, archive),
				 has_lines ? CODE_SYSTEM : CODE_OWN);
		assert_int_equal(frame_code_kind(prof, kinds, libc),
				 CODE_SYSTEM);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(programs_are_not_taken_for_libraries),
		cmocka_unit_test(names_alone_tell_the_runtime),
		cmocka_unit_test(modules_outrank_names),
		cmocka_unit_test(
			a_frame_without_a_module_may_lie_inside_the_c_library),
		cmocka_unit_test(gos_library_is_wherever_its_runtime_is),
		cmocka_unit_test(
			a_static_program_holds_the_c_library_last_and_without_lines),
		cmocka_unit_test(an_inlined_header_is_not_the_users),
		cmocka_unit_test(
			frames_that_a_binary_has_replaced_do_not_count),
		cmocka_unit_test(
			without_inlined_frames_a_headers_line_proves_little),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
