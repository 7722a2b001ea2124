#include "model/scripts.h"
#include "tests/support/check.h"

TEST(a_maps_name_gives_function_and_file)
{
	static const struct {
		const char *symbol, *name, *file;
	} cases[] = {
		{ "py::Job.run:/my src/a:b.py", "Job.run", "/my src/a:b.py" },
		{ "py::_load:<frozen os>", "_load", "<frozen os>" },
		{ "JS:*get size /my src/a.js:3:9", "get size", "/my src/a.js" },
		{ "JS:~ /my src/a.js:1:1", "(anonymous)", "/my src/a.js" },
		{ "LazyCompile:^run file:///a.mjs:2", "run", "/a.mjs" },
		{ "JS:~ node:fs:1:1", "(anonymous)", "node:fs" },
		{ "JS:~open node:fs:7:1", "open", "node:fs" },
		{ "JS:mix-7-turbofan", "mix-7", "" },
		{ "instance void [app] My.Job::Run(int32[])[Optimized]",
		  "My.Job::Run", "" },
		{ "Builtin:LoadIC", "", "" },
		{ "RegExp:a::b", "", "" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct script_function got =
			script_function_of(span_of(cases[i].symbol));

		if (!span_is(got.name, cases[i].name) ||
		    !span_is(got.file, cases[i].file))
			fail_msg("'%.*s' in '%.*s' from %s", SPAN_ARG(got.name),
				 SPAN_ARG(got.file), cases[i].symbol);
	}
}

TEST(a_runtime_is_known_by_its_whole_name)
{
	assert_int_equal(language_of_module("/bin/python3.13t"),
			 LANGUAGE_PYTHON);
	assert_int_equal(language_of_module("libpython3.9.so.1.0"),
			 LANGUAGE_PYTHON);
	assert_int_equal(language_of_module("/lib/libnode.so.108"),
			 LANGUAGE_NODE);
	assert_int_equal(language_of_module("/lib/libjvm.so"), LANGUAGE_JAVA);
	assert_int_equal(language_of_module("/bin/python-lint"), LANGUAGE_NONE);
	assert_int_equal(language_of_module("/node/nodes"), LANGUAGE_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_maps_name_gives_function_and_file),
		cmocka_unit_test(a_runtime_is_known_by_its_whole_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
