// The audit's finer judgements: noise, several runs, and the verdict.
#include "model/obstacles.h"
#include "tests/support/scene.h"

#define assert_severity(code, severity)                                     \
	assert_string_equal(severity_names[scene_severity(&scene, (code))], \
			    severity_names[severity])

static void assert_says(struct scene *scene, enum audit_code code,
			const char *part)
{
	const struct finding *found = scene_finding(scene, code);
	SCOPED(buffer_clear) struct buffer message = { 0 };
	SCOPED(buffer_clear) struct buffer advice = { 0 };
	const char *said = found ? finding_text(scene->audit, found,
						PART_MESSAGE, &message)
				 : "no finding";
	const char *fix =
		found ? finding_text(scene->audit, found, PART_ADVICE, &advice)
		      : NULL;

	if (!strstr(said, part) && !(fix && strstr(fix, part)))
		fail_msg("no '%s' in: %s", part, said);
}

static void assert_verdict(const struct audit *audit, const char *expected)
{
	AUTO_FREE char *verdict = audit_verdict(audit);

	assert_string_equal(verdict, expected);
}

TEST(total_of_87_s_in_8_is_explained)
{
	SCENE("gprof-report");

	scene_samples(&scene, "work", 8730);
	scene.times.wall_ns = SECONDS(8);
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_WARNING);
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "10.9 times");
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "11 threads");
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "1091 times a second");
	assert_says(&scene, AUDIT_INFLATED_TOTAL,
		    "short calls are not the cause");
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "--rate 1000 ");
	scene.times.threads = 1;
	assert_verdict(
		scene_audit(&scene),
		"Shares can be trusted. But they omit shared libraries, and "
		"assume that gprof dropped no name, as it does for OpenMP "
		"regions and clones. Totals cannot be trusted: they add up to "
		"10.9 times what the run had time for (inflated-total).");
	scene.times.threads = 11;
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_OK);
}

TEST(totals_are_skipped_without_times)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 500);
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_SKIPPED);
	assert_says(&scene, AUDIT_UNSAMPLED_CPU, "--cpu");
	assert_says(&scene, AUDIT_BLOCKED_TIME, "--wall");
	assert_verdict(
		scene.audit,
		"Shares can be trusted. But they omit shared libraries. Totals "
		"are unchecked: the run's CPU time is not known.");
	scene.times = (struct run_times){ SECONDS(5), SECONDS(5), 0 };
	assert_verdict(scene_audit(&scene),
		       "Shares can be trusted; totals can be trusted.");
}

static struct event *event_of(struct scene *scene)
{
	return &scene->prof->events.at[scene->context.event];
}

TEST(waiting_and_memory_are_not_held_against_cpu_time)
{
	static const enum measure measures[] = { MEASURE_WAITING,
						 MEASURE_MEMORY,
						 MEASURE_ELAPSED_TIME };

	for (size_t i = 0; i < ARRAY_LEN(measures); i++) {
		SCENE("pprof");

		event_of(&scene)->measure = measures[i];
		scene_samples(&scene, "lock", 3000);
		scene.times = (struct run_times){ SECONDS(10), SECONDS(2), 0 };
		assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_SKIPPED);
		assert_null(scene_finding(&scene, AUDIT_BLOCKED_TIME));
	}
}

TEST(elapsed_time_is_held_against_the_threads_lives)
{
	SCENE("pprof");

	event_of(&scene)->measure = MEASURE_ELAPSED_TIME;
	scene_samples(&scene, "work", 3000);
	scene.times = (struct run_times){ SECONDS(10), 0, 2 };
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_ERROR);
}

TEST(parallel_cpu_profile_is_not_inflated)
{
	SCENE("pprof");

	scene_samples(&scene, "worker", 3000);
	scene.times.wall_ns = SECONDS(10);
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_SKIPPED);
}

TEST(timer_that_ticks_by_the_wall_clock_is_not_a_wrong_rate)
{
	SCENE("gperftools");

	scene_samples(&scene, "join", 1000);
	scene.times = (struct run_times){ SECONDS(10), SECONDS(4), 0 };
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "wall clock");
}

TEST(empty_heap_profile_blames_no_timer)
{
	SCENE("pprof");

	event_of(&scene)->measure = MEASURE_MEMORY;
	assert_says(&scene, AUDIT_NO_SAMPLES, "allocations");
}

TEST(count_of_switches_is_said_not_to_be_time)
{
	SCENE("perf-script");

	event_of(&scene)->measure = MEASURE_SWITCHES;
	scene_samples(&scene, "sleep", 500);
	assert_says(&scene, AUDIT_BLOCKED_TIME, "not how long");
}

TEST(a_short_run_is_neither_an_alarm_nor_cleared)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 4);
	scene.times = (struct run_times){ SECONDS(0.06), SECONDS(0.02), 0 };
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_SKIPPED);
	assert_severity(AUDIT_BLOCKED_TIME, SEVERITY_SKIPPED);
	scene.times.cpu_ns = SECONDS(0.06);
	assert_says(&scene, AUDIT_UNSAMPLED_CPU, "too short to compare");
	assert_verdict(
		scene.audit,
		"Shares may mislead: there are too few samples (few-samples).");
}

TEST(a_busy_machine_is_not_a_wrong_rate)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 1250);
	scene.times = (struct run_times){ SECONDS(50), SECONDS(10), 0 };
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_NOTE);
	scene.times.cpu_ns = SECONDS(5);
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "--rate 250 ");
}

TEST(ranks_may_run_side_by_side)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 800);
	scene_run(&scene, "second");
	scene_samples(&scene, "work", 790);
	scene.times.wall_ns = SECONDS(8);
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_OK);
	scene.times.cpu_ns = SECONDS(8);
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "all 2 runs together");
}

TEST(a_recordings_own_duration_allows_for_threads)
{
	SCENE("pprof");

	scene_samples(&scene, "work", 8000);
	scene_fact(&scene, FACT_WALL_NS, SECONDS(10));
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_NOTE);
	assert_says(&scene, AUDIT_INFLATED_TOTAL, "8 threads busy");
	scene.times.threads = 2;
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_ERROR);
}

TEST(timestamps_confirm_a_total_unless_samples_were_lost)
{
	SCENE("perf.data");

	scene_samples(&scene, "work", 400);
	scene_fact(&scene, FACT_CPU_NS, SECONDS(4));
	scene_fact(&scene, FACT_CPU_IS_SAMPLED, 1);
	assert_severity(AUDIT_UNSAMPLED_CPU, SEVERITY_SKIPPED);
	scene_fact(&scene, FACT_GAP_NS, TICK_NS);
	scene_fact(&scene, FACT_CLAIMED_PERIOD_NS, TICK_NS);
	assert_verdict(scene_audit(&scene),
		       "Shares can be trusted; totals can be trusted.");
	scene_fact(&scene, FACT_LOST, 40);
	assert_severity(AUDIT_UNSAMPLED_CPU, SEVERITY_SKIPPED);
}

TEST(one_runs_times_are_not_held_against_two)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 500);
	scene_fact(&scene, FACT_CPU_NS, SECONDS(5));
	scene_run(&scene, "second");
	scene_samples(&scene, "work", 510);
	assert_severity(AUDIT_INFLATED_TOTAL, SEVERITY_SKIPPED);
}

TEST(the_budget_holds_what_no_row_does)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 200);
	scene.times = (struct run_times){ SECONDS(91), SECONDS(5), 0 };
	assert_int_equal(scene_audit(&scene)->budget.unsampled_ns, SECONDS(3));
	assert_int_equal(scene.audit->budget.waiting_ns, SECONDS(86));
}

TEST(a_filtered_profile_is_not_held_against_the_run)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 100);
	scene.prof->events.at[1].filtered =
		(struct cost){ .samples = 300, .weight = SECONDS(3) };
	scene.times.cpu_ns = SECONDS(4);
	assert_severity(AUDIT_UNSAMPLED_CPU, SEVERITY_SKIPPED);
	assert_severity(AUDIT_PARTIAL_PROFILE, SEVERITY_NOTE);
	assert_says(&scene, AUDIT_PARTIAL_PROFILE, "25% of the whole");
}

TEST(silence_is_a_short_run_or_a_dead_timer)
{
	SCENE("gmon");

	assert_says(&scene, AUDIT_NO_SAMPLES, "--cpu tells");
	scene.times.cpu_ns = SECONDS(0.002);
	assert_says(&scene, AUDIT_NO_SAMPLES, "too short");
	scene.times.cpu_ns = SECONDS(2);
	assert_says(&scene, AUDIT_NO_SAMPLES, "timer was stopped");
}

TEST(one_file_twice_is_an_error_however_small)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 3);
	scene_run(&scene, "second");
	scene_samples(&scene, "work", 3);
	assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_SKIPPED);
	scene_run(&scene, "./first");
	scene_samples(&scene, "work", 3);
	assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_ERROR);
}

// Runs of 40 ticks each, which fall at random in one function's bins.
static void add_honest_runs(struct scene *scene, int runs, size_t bins)
{
	unsigned short seed[3] = { 1, 2, 3 };
	const uint32_t frame = scene_frame(scene, "work");

	for (int run = 0; run < runs; run++) {
		AUTO_FREE char *name = xasprintf("gmon.%d", run);
		AUTO_FREE uint64_t *counts = xcalloc(bins, sizeof(*counts));

		scene_run(scene, name);
		for (int tick = 0; tick < 40; tick++)
			counts[(size_t)nrand48(seed) % bins]++;
		for (size_t bin = 0; bin < bins; bin++)
			scene_samples_at(scene, frame, 4 * bin, counts[bin]);
	}
}

TEST(many_runs_may_match_by_chance)
{
	for (size_t bins = 1; bins <= 8; bins++) {
		SCENE("gmon");

		scene_module(&scene)->traits = 1U << TRAIT_FORKS;
		add_honest_runs(&scene, 500, bins);
		assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_OK);
		assert_severity(AUDIT_UNEVEN_RUNS, SEVERITY_OK);
	}
}

TEST(a_copy_stands_out_among_many_varied_runs)
{
	SCENE("gmon");

	add_honest_runs(&scene, 500, 40);
	assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_OK);
	add_honest_runs(&scene, 1, 40);
	scene.prof->runs.at[scene.context.run].name =
		profile_string(scene.prof, "copy");
	assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_WARNING);
}

TEST(a_lone_child_is_found_inside_its_parent)
{
	SCENE("gmon");

	scene_samples(&scene, "setup", 30);
	scene_samples(&scene, "parent_work", 10);
	scene_run(&scene, "child");
	scene_samples(&scene, "setup", 30);
	scene_calls(&scene, "main", "child_work", 1);
	assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_OK);
	scene_module(&scene)->traits = 1U << TRAIT_FORKS;
	assert_says(&scene, AUDIT_DUPLICATE_SAMPLES, "30 of the 70 samples");
	scene_samples(&scene, "child_work", 1);
	assert_severity(AUDIT_DUPLICATE_SAMPLES, SEVERITY_OK);
}

TEST(runs_of_equal_length_may_differ_in_their_shares)
{
	SCENE("gmon");

	scene_samples(&scene, "solve", 800);
	scene_samples(&scene, "poll", 200);
	scene_run(&scene, "second");
	scene_samples(&scene, "solve", 500);
	scene_samples(&scene, "poll", 500);
	assert_says(&scene, AUDIT_UNEVEN_RUNS,
		    "solve has 80% of first, but 50% of second");
}

TEST(each_reason_has_a_fix_of_its_own)
{
	static const char *const fixes[REASON_COUNT] = {
		[REASON_NO_MAPPING] = "under the recorder",
		[REASON_JIT_CODE] = "perf-PID.map",
		[REASON_BINARY_MISSING] = "--symbol-path",
		[REASON_BINARY_MISMATCH] = "that build",
		[REASON_NO_SYMBOL] = "do not strip",
		[REASON_KERNEL_HIDDEN] = "--kallsyms",
		[REASON_NO_STACK] = "--by thread",
	};

	for (enum reason reason = 1; reason < REASON_COUNT; reason++) {
		SCENE("perf.data");

		scene_module(&scene)->traits = 1U << TRAIT_STRIPPED;
		scene_samples_at(
			&scene,
			profile_unknown_frame(scene.prof, scene.module, reason),
			0, 4);
		assert_says(&scene, AUDIT_UNATTRIBUTED, fixes[reason]);
		scene_samples(&scene, "work", 96);
		assert_severity(AUDIT_UNATTRIBUTED, SEVERITY_NOTE);
	}
}

TEST(a_refusal_names_the_setting)
{
	for (int blocked = 0; blocked <= 1; blocked++) {
		SCENE("recording");

		scene.context.state = blocked ? STATE_BLOCKED : STATE_RUNNING;
		scene_samples_at(
			&scene,
			profile_unknown_frame(scene.prof, 0, REASON_NO_STACK),
			0, 100);
		scene_fact(&scene, FACT_PERF_OBSTACLE, 1);
		scene_fact(&scene, FACT_PROC_REFUSED, 1);
		scene_fact(&scene, FACT_PERF_OBSTACLE, OBSTACLE_PARANOID);
		assert_says(&scene,
			    blocked ? AUDIT_UNATTRIBUTED : AUDIT_UNPLACED_TIME,
			    blocked ? "ptrace_scope" : "perf_event_paranoid");
	}
}

TEST(an_allowed_finding_stays_in_the_verdict)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 50);
	scene.times.cpu_ns = SECONDS(0.5);
	scene_audit(&scene);
	audit_allow(scene.audit, AUDIT_FEW_SAMPLES);
	assert_false(finding_is_alarm(scene.audit->findings.at));
	assert_verdict(scene.audit,
		       "Totals can be trusted. Shares may mislead: there are "
		       "too few samples (few-samples).");
}

TEST(the_verdict_leads_with_calls_where_there_is_no_time)
{
	SCENE("gmon");

	scene_calls(&scene, "main", "work", 20);
	assert_verdict(scene_audit(&scene),
		       "Call counts can be trusted. Shares and totals cannot "
		       "be trusted: there are no samples (no-samples).");
	assert_says(&scene, AUDIT_NO_SAMPLES, "shared libraries");
	scene_module(&scene)->traits = 1U << TRAIT_CREATES_THREADS;
	assert_false(audit_trusts_calls(scene_audit(&scene)));
}

TEST(a_duration_confirms_a_rate_that_every_kernel_keeps)
{
	SCENE("pprof");

	scene_samples(&scene, "work", 1700);
	scene_fact(&scene, FACT_CPU_NS, SECONDS(17));
	scene_fact(&scene, FACT_CPU_IS_SAMPLED, 1);
	assert_int_equal(
		audit_ruling(scene_audit(&scene), HARMS_TOTALS).standing,
		STANDING_UNCHECKED);
	scene_fact(&scene, FACT_WALL_NS, SECONDS(10));
	assert_verdict(scene_audit(&scene),
		       "Shares can be trusted; totals can be trusted.");
}

TEST(one_sample_for_each_kernel_tick_is_a_ceiling)
{
	SCENE("pprof");

	scene_samples(&scene, "work", 2500);
	scene_fact(&scene, FACT_CPU_NS, SECONDS(25));
	scene_fact(&scene, FACT_CPU_IS_SAMPLED, 1);
	scene_fact(&scene, FACT_WALL_NS, SECONDS(10));
	assert_int_equal(
		audit_ruling(scene_audit(&scene), HARMS_TOTALS).standing,
		STANDING_UNCHECKED);
	scene.times.cpu_ns = SECONDS(80);
	assert_says(&scene, AUDIT_UNSAMPLED_CPU,
		    "250 samples came each second");
	scene_fact(&scene, FACT_WALL_NS, SECONDS(25));
	assert_says(&scene, AUDIT_UNSAMPLED_CPU, "threads that block");
}

TEST(work_in_step_is_named_only_where_it_can_be)
{
	SCENE("gmon");

	scene_samples(&scene, "first", 200);
	scene_calls(&scene, "main", "first", 500);
	scene_calls(&scene, "main", "second", 500);
	assert_null(scene_finding(&scene, AUDIT_LOCKSTEP));
	scene_module(&scene)->traits = 1U << TRAIT_KEEPS_TIME;
	assert_says(&scene, AUDIT_LOCKSTEP, "250 times a second");
	assert_int_equal(audit_ruling(scene.audit, HARMS_SHARES).standing,
			 STANDING_UNCHECKED);
	scene_samples(&scene, "second", 150);
	assert_says(&scene, AUDIT_LOCKSTEP, "if its work is in step");
	assert_int_equal(audit_ruling(scene.audit, HARMS_SHARES).standing,
			 STANDING_TRUSTED);
	scene_calls(&scene, "main", "second", 77);
	assert_null(scene_finding(&scene, AUDIT_LOCKSTEP));
}

TEST(an_overwritten_ring_widens_intervals_and_is_not_waiting)
{
	SCENE("perf.data");

	scene_samples(&scene, "work", 600);
	scene_fact(&scene, FACT_CPU_NS, SECONDS(6));
	scene_fact(&scene, FACT_CPU_IS_SAMPLED, 1);
	scene_fact(&scene, FACT_WALL_NS, SECONDS(10));
	assert_severity(AUDIT_BLOCKED_TIME, SEVERITY_WARNING);
	scene_fact(&scene, FACT_OVERWRITES, 1);
	assert_severity(AUDIT_BLOCKED_TIME, SEVERITY_SKIPPED);
	assert_severity(AUDIT_LOST_SAMPLES, SEVERITY_WARNING);
	assert_int_equal(round_to_u64(100 * scene.audit->left_out), 40);
}

TEST(fixes_fit_the_system_and_what_was_done)
{
	SCENE("gmon");

	scene_samples(&scene, "work", 200);
	scene.times.wall_ns = SECONDS(4);
	assert_says(&scene, AUDIT_UNSAMPLED_CPU, "then add --cpu");
	scene.times.cpu_ns = SECONDS(4);
	assert_says(&scene, AUDIT_UNSAMPLED_CPU, "Link with -static");
	scene_fact(&scene, FACT_NOT_LINUX, 1);
	assert_says(&scene, AUDIT_UNSAMPLED_CPU,
		    "Sample all of it, with a profiler made for");
	assert_says(&scene, AUDIT_NO_CALL_COUNTS, "compile every file");
	scene_module(&scene)->traits = 1U << TRAIT_INSTRUMENTED;
	assert_says(&scene, AUDIT_NO_CALL_COUNTS, "was compiled with -pg");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(total_of_87_s_in_8_is_explained),
		cmocka_unit_test(totals_are_skipped_without_times),
		cmocka_unit_test(
			waiting_and_memory_are_not_held_against_cpu_time),
		cmocka_unit_test(
			elapsed_time_is_held_against_the_threads_lives),
		cmocka_unit_test(parallel_cpu_profile_is_not_inflated),
		cmocka_unit_test(
			timer_that_ticks_by_the_wall_clock_is_not_a_wrong_rate),
		cmocka_unit_test(empty_heap_profile_blames_no_timer),
		cmocka_unit_test(count_of_switches_is_said_not_to_be_time),
		cmocka_unit_test(a_short_run_is_neither_an_alarm_nor_cleared),
		cmocka_unit_test(a_busy_machine_is_not_a_wrong_rate),
		cmocka_unit_test(ranks_may_run_side_by_side),
		cmocka_unit_test(a_recordings_own_duration_allows_for_threads),
		cmocka_unit_test(
			timestamps_confirm_a_total_unless_samples_were_lost),
		cmocka_unit_test(one_runs_times_are_not_held_against_two),
		cmocka_unit_test(the_budget_holds_what_no_row_does),
		cmocka_unit_test(
			a_filtered_profile_is_not_held_against_the_run),
		cmocka_unit_test(silence_is_a_short_run_or_a_dead_timer),
		cmocka_unit_test(one_file_twice_is_an_error_however_small),
		cmocka_unit_test(many_runs_may_match_by_chance),
		cmocka_unit_test(a_copy_stands_out_among_many_varied_runs),
		cmocka_unit_test(a_lone_child_is_found_inside_its_parent),
		cmocka_unit_test(
			runs_of_equal_length_may_differ_in_their_shares),
		cmocka_unit_test(each_reason_has_a_fix_of_its_own),
		cmocka_unit_test(a_refusal_names_the_setting),
		cmocka_unit_test(an_allowed_finding_stays_in_the_verdict),
		cmocka_unit_test(
			the_verdict_leads_with_calls_where_there_is_no_time),
		cmocka_unit_test(
			a_duration_confirms_a_rate_that_every_kernel_keeps),
		cmocka_unit_test(one_sample_for_each_kernel_tick_is_a_ceiling),
		cmocka_unit_test(work_in_step_is_named_only_where_it_can_be),
		cmocka_unit_test(
			an_overwritten_ring_widens_intervals_and_is_not_waiting),
		cmocka_unit_test(fixes_fit_the_system_and_what_was_done),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
