#include "readers/times.h"
#include "tests/support/check.h"

static struct error *parse(struct span text, struct timings *timings_out)
{
	AUTO(source_free)
	struct source *src = source_from_memory("time.txt", text);

	return times_read(src, timings_out);
}

static void assert_times(const char *text, uint64_t wall_ms, uint64_t cpu_ms)
{
	struct timings got;

	assert_ok(parse(span_of(text), &got));
	if (got.wall_ns != wall_ms * NS_PER_MS ||
	    got.cpu_ns != cpu_ms * NS_PER_MS)
		fail_msg("%g s and %g s from: %s", (double)got.wall_ns / 1e9,
			 (double)got.cpu_ns / 1e9, text);
}

TEST(every_dialect_gives_the_same_times)
{
	static const char *const texts[] = {
		"\nreal\t1m31.500s\nuser\t0m2.000s\nsys\t0m0.250s\n",
		"real 91.50\nuser 2.00\nsys 0.25",
		"real\t1m 31.50s\nuser\t0m 2.00s\nsys\t0m 0.25s\n",
		"       91.50 real         2.00 user         0.25 sys\n",
		"    1m31.50s real     0m02.00s user     0m00.25s system\n",
		"2.00user 0.25system 1:31.50elapsed 2%CPU (0avgtext)k\n",
		"./p 7  2.00s user 0.25s system 2% cpu 1:31.50 total\n",
		"2.000u 0.250s 1:31.50 2.4%\t0+0k 0+0io 0pf+0w\n",
		("\tUser time (seconds): 2.00\n\tSystem time (seconds): 0.25\n"
		 "\tPercent of CPU this job got: 2%\n"
		 "\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:31.50\n"
		 "\tMaximum resident set size (kbytes): 1400\n"),
		("Executed in   91.50 secs      fish           external\n"
		 "   usr time    2.00 secs    308.00 micros    2.00 secs\n"
		 "   sys time  250.00 millis    0.00 micros  250.00 millis\n"),
		("Executed in  1.525 mins\n   usr time  2.00 secs\n"
		 "   sys time  250.00 millis\n"),
		("  2,250.00 msec task-clock  #  0.025 CPUs utilized\n"
		 "  91.500000000 seconds time elapsed\n\n"
		 "  2.000000000 seconds user\n  0.250000000 seconds sys\n"),
		("  2.250,00 msec task-clock:u  #  0,025 CPUs ( +- 0,59% )\n"
		 "  91,500 +- 0,134 seconds time elapsed  ( +-  3,19% )\n"),
		"  2,250,000,000  task-clock\n 91.5 seconds time elapsed\n",
		("  7,000  cycles\n  91.500000000 seconds time elapsed\n\n"
		 "  2.000000000 seconds user\n  0.250000000 seconds sys\n"),
	};

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		assert_times(texts[i], 91500, 2250);
}

TEST(saved_forms_are_read_alike)
{
	static const char utf16[] = "\xff\xfer\0e\0a\0l\0 \0"
				    "8\0\n\0u\0s\0e\0r\0 \0"
				    "7\0\n\0s\0y\0s\0 \0"
				    "0\0";
	struct timings got;

	assert_times(
		"\xef\xbb\xbfreal 0m8,5s\r\n\r\nuser 0m7,0s\r\nsys 0m1,0s\r\n",
		8500, 8000);
	assert_times("> real 0m8.5s\n> user 0m7s\n> sys 0m1s\n", 8500, 8000);
	assert_times("I got: real 0m8.5s user 0m7s sys 0m1s, why?", 8500, 8000);
	assert_ok(parse((struct span){ utf16, sizeof(utf16) - 1 }, &got));
	assert_int_equal(got.cpu_ns, 7 * NS_PER_SECOND);
}

TEST(the_programs_own_output_is_no_timing)
{
	assert_times("r\xc3\xa9sum\xc3\xa9: user 3, total 42\nreal 8\nuser "
		     "7\nsys 1\n",
		     8000, 8000);
	assert_times("done7.00user 1.00system 0:08.00elapsed", 8000, 8000);
}

TEST(hours_are_understood)
{
	assert_times("1.00user 0.00system 1:02:03elapsed", 3723000, 1000);
	assert_times("real 1h 2m 3s\nuser 1s\nsys 0s", 3723000, 1000);
}

TEST(zero_is_a_short_time_not_an_unknown_one)
{
	assert_times("real 5.00\nuser 0.00\nsys 0.00\n", 5000, 1);
}

TEST(several_timings_are_summed)
{
	assert_times("1 real 2 user 3 sys\n4 real 5 user 6 sys\n", 5000, 16000);
}

TEST(part_of_a_timing_is_refused)
{
	struct timings got;

	assert_error(parse(span_of("real 8\nuser 7\n"), &got),
		     "time.txt: no real, user and system");
	assert_error(parse(span_of(""), &got),
		     "time.txt: no real, user and system");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_dialect_gives_the_same_times),
		cmocka_unit_test(saved_forms_are_read_alike),
		cmocka_unit_test(the_programs_own_output_is_no_timing),
		cmocka_unit_test(hours_are_understood),
		cmocka_unit_test(zero_is_a_short_time_not_an_unknown_one),
		cmocka_unit_test(several_timings_are_summed),
		cmocka_unit_test(part_of_a_timing_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
