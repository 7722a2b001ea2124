#include "base/buffer.h"
#include "tests/support/rows.h"

#define FIRST_LINE "mill 4102 310.250000: 1000000 cpu-clock:u: \n"
#define STACK                                         \
	"\t            1140 grind+0x1c (/bin/mill)\n" \
	"\t            11c0 main+0x8 (/bin/mill)\n\n"
#define SAMPLE FIRST_LINE STACK

TEST(any_field_may_be_missing)
{
	static const struct {
		const char *line, *thread, *event;
		uint64_t weight;
	} cases[] = {
		{ "io 12 41/42 [001] U 3.250000000: 7 cycles:P: ", "io 12:42",
		  "cycles:P/count", 7 },
		{ "dd 42 3.25: 7 task-clock:", "dd:42", "task-clock/ns", 7 },
		{ "dd 42 3.25: cpu-clock:", "dd:42", "cpu-clock/count", 1 },
		{ "dd 42 3.25:          7 ", "dd:42", "samples/count", 7 },
		{ "io 12 42 cycles:", "io 12:42", "cycles/count", 1 },
		{ "dd    42          7 cycles:", "dd:42", "cycles/count", 7 },
		{ "dd 42 [003] 7 cycles:", "dd:42", "cycles/count", 7 },
		{ "#2 -1/-1 3.25: a:b: x=1 y: 2", "#2:-1", "a:b/count", 1 },
		{ "dd ", "dd", "samples/count", 1 },
		{ "   5000000 ", "", "samples/count", 5000000 },
		{ "", "", "samples/count", 1 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *text = xasprintf("%s\n" STACK "%s\n" STACK,
						 cases[i].line, cases[i].line);
		READ(text);

		assert_int_equal(cost_of_stack(prof, "main;grind").weight,
				 2 * cases[i].weight);
		assert_int_equal(prof->total.samples, 2);
		assert_string_equal(
			profile_text(prof, first_context(prof)->thread),
			cases[i].thread);
		assert_first_event(prof, cases[i].event);
		assert_false(has_fact(prof, FACT_BAD_LINES));
	}
}

TEST(a_lone_frame_is_found_among_other_fields)
{
	static const char *const lines[] = {
		"              dd 42 3.25: 7 cycles:      55d572ab41b3 "
		"add+0x1a (/bin/dd) ilen: 2 insn: 75 e3\n",
		"dd 42 3.25: 7 cycles: 41b3 add (/bin/dd)\n",
		"dd 42 3.25: 1 branches:   call      55d572ab41b3 add "
		"(/bin/dd) =>     55d572ab4000 f (/bin/dd)\n",
		"dd 42 3.25: a:b: len=4 ffffffff81000000 add "
		"([kernel.kallsyms])\n",
		"              dd      55d572ab41b3 add (/bin/dd)\n  dd.c:6\n",
		"     55d572ab41b3 add\n",
	};

	for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
		READ(lines[i]);

		assert_int_equal(cost_of_stack(prof, "add").samples, 1);
		assert_int_equal(prof->total.samples, 1);
		assert_int_equal(first_context(prof)->unwind, UNWIND_NONE);
	}
}

TEST(a_command_and_an_event_are_enough)
{
	READ("              dd cycles: \n              dd cycles: \n");

	assert_int_equal(cost_in(prof, UNKNOWN_NAME).samples, 2);
}

TEST(inlined_calls_share_their_host)
{
	READ(FIRST_LINE "\t 1140 stir+0x1\n  mill.h:7 (inlined)\n"
			"\t 1140 grind.cold+0x1 (/bin/mill)\n  mill.c:9\n"
			"\t 11c0 main (/bin/mill)\n  ??:0\n");
	const struct frame *leaf = stack_frame(prof, prof->rows.at[0].stack);

	assert_int_equal(cost_of_stack(prof, "main;grind;stir").samples, 1);
	assert_int_equal(leaf->line, 7);
	assert_int_equal(prof->frames.at[leaf->outer].line, 9);
	assert_string_equal(
		profile_text(prof, prof->functions.at[leaf->function].module),
		"mill");
}

TEST(unknown_frames_have_a_reason)
{
	static const struct {
		const char *frame;
		enum reason reason;
	} cases[] = {
		{ "1140 [unknown] ([unknown])", REASON_NO_MAPPING },
		{ "ffffffff81000000 [unknown] ([unknown])",
		  REASON_KERNEL_HIDDEN },
		{ "1140 [unknown] (/tmp/perf-42.map)", REASON_JIT_CODE },
		{ "1140 [unknown] (/bin/mill (deleted))",
		  REASON_BINARY_MISSING },
		{ "1140  (/bin/mill)", REASON_NO_SYMBOL },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *text =
			xasprintf(FIRST_LINE "\t%s\n", cases[i].frame);
		READ(text);

		assert_int_equal(
			stack_frame(prof, prof->rows.at[0].stack)->reason,
			cases[i].reason);
	}
}

TEST(callers_are_left_out_unless_needed)
{
	AUTO(profile_free)
	struct profile *prof = profile_new((struct detail){ 0 });

	assert_ok(read_bytes(prof, span_of(SAMPLE SAMPLE)));
	assert_int_equal(cost_of_stack(prof, "grind").samples, 2);
	assert_fact(prof, FACT_SAMPLES, 2);
}

TEST(a_damaged_sample_joins_no_other)
{
	READ("A title\n\n" SAMPLE "mill 41#@\n" STACK SAMPLE SAMPLE);

	assert_int_equal(cost_of_stack(prof, "main;grind").samples, 3);
	assert_fact(prof, FACT_BAD_LINES, 3);
	assert_fact(prof, FACT_FIRST_BAD_LINE, 7);
}

TEST(a_cut_name_is_not_believed)
{
	READ(SAMPLE FIRST_LINE "\t            1140 gri");

	assert_int_equal(cost_in(prof, "gri").samples, 0);
	assert_int_equal(prof->total.samples, 2);
	assert_true(has_fact(prof, FACT_TRUNCATED_AT));
}

TEST(other_records_are_evidence_not_samples)
{
	READ("mill 4102 310.1: PERF_RECORD_COMM exec: mill:4102/4102\n" SAMPLE
	     "mill 4102 310.3: PERF_RECORD_LOST lost 38\n"
	     "PERF_RECORD_FINISHED_ROUND\n");

	assert_false(has_fact(prof, FACT_BAD_LINES));
	assert_int_equal(prof->total.samples, 1);
	assert_fact(prof, FACT_LOST, 38);
	assert_fact(prof, FACT_KERNEL_EXCLUDED, 1);
}

static struct profile *ticks(unsigned even_gap_ms, unsigned odd_gap_ms)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	for (unsigned i = 0, ms = 0; i < 50; i++) {
		buffer_printf(&text, "mill 42 9.%03u: 1000000 cpu-clock:\n",
			      ms);
		ms += i % 2 ? odd_gap_ms : even_gap_ms;
	}
	return profile_of(buffer_span(&text));
}

TEST(only_even_gaps_show_the_real_period)
{
	AUTO(profile_free) struct profile *even = ticks(4, 4);
	AUTO(profile_free) struct profile *waiting = ticks(3, 9);

	assert_fact(even, FACT_GAP_NS, 4 * NS_PER_MS);
	assert_fact(even, FACT_CLAIMED_PERIOD_NS, NS_PER_MS);
	assert_fact(even, FACT_CPU_NS, 50 * NS_PER_MS);
	assert_fact(even, FACT_WALL_NS, 197 * NS_PER_MS);
	assert_false(has_fact(waiting, FACT_GAP_NS));
}

TEST(each_header_starts_a_run)
{
	READ("# captured on : Monday\n" SAMPLE
	     "# captured on : Friday\n" SAMPLE);

	assert_int_equal(prof->runs.len - 1, 2);
}

TEST(lists_and_logs_are_not_perf_script)
{
	assert_error(error_from(span_of("steps:\n  add sugar\n  beat eggs\n")),
		     "not a profile");
	assert_error(error_from(span_of("1.5: started\n2.5: stopped\n")),
		     "not a profile");
}

TEST(a_thread_may_have_any_name)
{
	static const char *const names[] = {
		"",  "v 1.5: x",	"a 1 2.000000:", "sshd: me", "# 1",
		"#", "|pipe",		"0x1/0x2",	 "12",	     "dead",
		":", "a b c d e f g h", "[001]"
	};
	static const char *const fields[] = { "3.250000: 7 cycles:",
					      "[002] 3.250000: cycles:",
					      "         7 cycles:" };

	for (size_t i = 0; i < ARRAY_LEN(names) * ARRAY_LEN(fields) * 2; i++) {
		const char *name = names[i / 2 % ARRAY_LEN(names)];
		const char *after = fields[i / 2 / ARRAY_LEN(names)];

		// With no time to tell by, this is a thread's id and an event.
		if (!strchr(after, '.') && name == names[2])
			continue;

		AUTO_FREE char *text = xasprintf(
			"mill    40 %s\n" STACK "%*s    41 %s\n" STACK, after,
			i % 2 ? 16 : 0, name, after);
		AUTO_FREE char *thread = xasprintf("%s:41", name);

		READ(text);
		assert_int_equal(prof->rows.len, 2);
		assert_string_equal(
			profile_text(
				prof,
				row_context(prof, &prof->rows.at[1])->thread),
			thread);
		assert_int_equal(cost_of_stack(prof, "main;grind").samples, 2);
	}
}

TEST(a_counted_event_without_its_period_has_unknown_weights)
{
	static const struct {
		const char *event;
		bool is_unknown;
	} cases[] = {
		{ "cycles:uP:", true },
		{ "page-faults:", true },
		{ "", true },
		{ "7 cycles:", false },
		{ "cpu-clock:u:", false },
		{ "sched:sched_wakeup:", false },
		{ "cpu/cycles,period=9/u:", false },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *text = xasprintf("mill 42 3.250000: %s\n" STACK,
						 cases[i].event);

		READ(text);
		assert_int_equal(has_fact(prof, FACT_WEIGHTS_UNKNOWN),
				 cases[i].is_unknown);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_field_may_be_missing),
		cmocka_unit_test(a_lone_frame_is_found_among_other_fields),
		cmocka_unit_test(a_command_and_an_event_are_enough),
		cmocka_unit_test(inlined_calls_share_their_host),
		cmocka_unit_test(unknown_frames_have_a_reason),
		cmocka_unit_test(callers_are_left_out_unless_needed),
		cmocka_unit_test(a_damaged_sample_joins_no_other),
		cmocka_unit_test(a_cut_name_is_not_believed),
		cmocka_unit_test(other_records_are_evidence_not_samples),
		cmocka_unit_test(only_even_gaps_show_the_real_period),
		cmocka_unit_test(each_header_starts_a_run),
		cmocka_unit_test(lists_and_logs_are_not_perf_script),
		cmocka_unit_test(a_thread_may_have_any_name),
		cmocka_unit_test(
			a_counted_event_without_its_period_has_unknown_weights),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
