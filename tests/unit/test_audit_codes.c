// Every code of the audit, with a profile that has its fault and a healthy
// neighbour.
#include <math.h>

#include "tests/support/scene.h"

static void work_in_source(struct scene *scene, enum source_status status)
{
	const str_id path = profile_string(scene->prof, "prog.c");
	const struct source_file source = { path, status, .found = path };

	scene_samples(scene, "work", 100);
	table_intern_before(&scene->prof->sources, &source, status);
}

static void no_samples(struct scene *scene, bool faulty)
{
	if (!faulty)
		scene_samples(scene, "work", 1);
}

static void few_samples(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", faulty ? 99 : 100);
}

static void short_runs(struct scene *scene, bool faulty)
{
	for (uint64_t run = 0; run < 5; run++) {
		if (run)
			scene_run(scene, "next");
		scene_samples(scene, "work", (faulty ? 7 : 8) + run);
	}
}

static void uneven_runs(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 500);
	scene_run(scene, "second");
	scene_samples(scene, "work", faulty ? 1000 : 550);
}

static void close_ranking(struct scene *scene, bool faulty)
{
	scene_samples(scene, "one", faulty ? 520 : 540);
	scene_samples(scene, "other", faulty ? 480 : 460);
}

static void below_tick(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_calls(scene, "main", "work", faulty ? 1000000 : 1000);
}

static void shared_bins(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 75);
	scene->kind = faulty ? LOCATION_SHARED : LOCATION_RANGE;
	scene_samples(scene, "edge", 25);
}

static void bad_rate(struct scene *scene, bool faulty)
{
	scene_fact(scene, FACT_RATE_MILLIHZ, faulty ? 0 : 1024000);
}

static void period_mismatch(struct scene *scene, bool faulty)
{
	scene_fact(scene, FACT_CLAIMED_PERIOD_NS, 1000);
	scene_fact(scene, FACT_GAP_NS, faulty ? 10000 : 1200);
}

static void assumed_counts(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_fact(scene, FACT_COUNTS_ASSUMED, faulty);
}

static void unknown_weights(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_fact(scene, FACT_WEIGHTS_UNKNOWN, faulty);
}

static void slow_tick(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 1000);
	scene->times.cpu_ns = SECONDS(faulty ? 100 : 70);
}

static void inflated_total(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", faulty ? 1200 : 1140);
	scene->times.cpu_ns = SECONDS(10);
}

static void unsampled_cpu(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", faulty ? 800 : 960);
	scene->times.cpu_ns = SECONDS(10);
}

static void blocked_time(struct scene *scene, bool faulty)
{
	scene->times.cpu_ns = SECONDS(faulty ? 6.9 : 7.1);
	scene->times.wall_ns = SECONDS(10);
}

static void duplicate_samples(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 10);
	scene_run(scene, "second");
	scene_samples(scene, "work", faulty ? 10 : 11);
}

static void counter_wrap(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 1000);
	scene->times.cpu_ns = SECONDS(faulty ? 1325 : 1000);
}

static void percent_over_100(struct scene *scene, bool faulty)
{
	scene_fact(scene, FACT_REPORTED_SHARE, 10017);
	scene_fact(scene, FACT_REPORTED_ROUNDING, faulty ? 16 : 17);
}

static void partial_profile(struct scene *scene, bool faulty)
{
	scene_fact(scene, FACT_REPORTED_SHARE, 9000);
	scene_fact(scene, FACT_REPORTED_ROUNDING, faulty ? 999 : 1000);
}

static void truncated_file(struct scene *scene, bool faulty)
{
	scene_fact(scene, faulty ? FACT_TRUNCATED_AT : FACT_SAMPLES, 4096);
}

static void lost_samples(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 94);
	scene_fact(scene, FACT_LOST, faulty ? 6 : 0);
}

static void throttled(struct scene *scene, bool faulty)
{
	scene_fact(scene, FACT_CPU_NS, SECONDS(10));
	scene_fact(scene, FACT_THROTTLES, faulty ? 3 : 0);
	scene_fact(scene, FACT_THROTTLED_NS, SECONDS(faulty));
}

static void profiler_overhead(struct scene *scene, bool faulty)
{
	scene_samples(scene, "my_mcount", 89);
	scene_samples(scene, "_mcount", faulty ? 5 : 0);
	scene_samples(scene, "__mcount_internal", faulty ? 6 : 4);
}

static void spinning(struct scene *scene, bool faulty)
{
	scene_samples(scene, "solve", faulty ? 700 : 980);
	scene_samples(scene, "gomp_barrier_wait_end", faulty ? 200 : 20);
	scene_samples(scene, "[OpenMP-spin-wait]", faulty ? 100 : 0);
}

static void racy_calls(struct scene *scene, bool faulty)
{
	scene_calls(scene, "main", "work", 1);
	scene_module(scene)->traits =
		1U << (faulty ? TRAIT_CREATES_THREADS : TRAIT_FORKS);
}

static void lost_calls(struct scene *scene, bool faulty)
{
	scene_calls(scene, "main", "work", 1);
	scene_fact(scene, FACT_UNCOUNTED_CALLS, faulty ? 7 : 0);
}

static void mixed_events(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene->context.event = profile_event(scene->prof, span_of("cycles"),
					     span_of(UNIT_COUNT));
	scene_samples(scene, "work", faulty);
}

static void kernel_excluded(struct scene *scene, bool faulty)
{
	scene_fact(scene, FACT_KERNEL_EXCLUDED, faulty);
}

static void unattributed(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 95);
	scene_samples_at(scene,
			 faulty ? profile_unknown_frame(scene->prof,
							scene->module,
							REASON_NO_SYMBOL)
				: scene_frame(scene, "named"),
			 0, 5);
}

static void wrong_binary(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_module(scene)->status = faulty ? BINARY_MISMATCH : BINARY_PROVED;
}

static void unverified_binary(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_module(scene)->status = faulty ? BINARY_CHANGED : BINARY_FITS;
}

static void startup_only(struct scene *scene, bool faulty)
{
	const struct module loader = {
		MODULE_FILE,
		.path = profile_string(scene->prof, "/lib/ld-linux.so.2")
	};

	scene_samples(scene, "work", 4);
	scene->module = profile_module(scene->prof, &loader);
	scene_samples(scene, faulty ? "_dl_relocate_object" : "__tls_get_addr",
		      6);
}

static void suspect_symbol(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 94);
	scene_samples(scene, faulty ? "_init" : "init", 6);
}

static void signal_masked(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 89);
	scene_samples(scene, "__pthread_sigmask", faulty ? 11 : 9);
}

static void broken_stacks(struct scene *scene, bool faulty)
{
	scene->context.unwind = UNWIND_WHOLE;
	scene_samples(scene, "main", faulty ? 94 : 199);
	scene->context.unwind = UNWIND_CUT_NO_ROOT;
	scene_samples(scene, "work", faulty ? 6 : 0);
}

static void estimated_callers(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_calls(scene, "cheap", "work", 99);
	scene_calls(scene, faulty ? "costly" : "work", "work", 1);
}

static void no_call_counts(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	if (!faulty)
		scene_calls(scene, "main", "work", 1);
}

static void no_line_info(struct scene *scene, bool faulty)
{
	scene_samples(scene, "work", 100);
	scene_module(scene)->traits = faulty ? 1U << TRAIT_NO_LINES : 0;
}

static void source_missing(struct scene *scene, bool faulty)
{
	work_in_source(scene, faulty ? SOURCE_MISSING : SOURCE_CHANGED);
}

static void source_changed(struct scene *scene, bool faulty)
{
	work_in_source(scene, faulty ? SOURCE_CHANGED : SOURCE_FOUND);
}

static const struct code_case {
	void (*build)(struct scene *scene, bool faulty);
	const char *format;
	enum severity severity;
	double value;
} rules[AUDIT_UNREADABLE] = {
	[AUDIT_NO_SAMPLES] = { no_samples, "gmon", SEVERITY_ERROR, 0 },
	[AUDIT_FEW_SAMPLES] = { few_samples, "gmon", SEVERITY_WARNING, 99 },
	[AUDIT_SHORT_RUNS] = { short_runs, "gmon", SEVERITY_WARNING, 3 },
	[AUDIT_UNEVEN_RUNS] = { uneven_runs, "gmon", SEVERITY_NOTE, 2 },
	[AUDIT_CLOSE_RANKING] = { close_ranking, "gmon", SEVERITY_NOTE, 4 },
	[AUDIT_BELOW_TICK] = { below_tick, "gmon", SEVERITY_NOTE, 1000 },
	[AUDIT_SHARED_BINS] = { shared_bins, "gmon", SEVERITY_WARNING, 25 },
	[AUDIT_BAD_RATE] = { bad_rate, "gmon", SEVERITY_ERROR, 0 },
	[AUDIT_PERIOD_MISMATCH] = { period_mismatch, "perf.data",
				    SEVERITY_ERROR, 10 },
	[AUDIT_ASSUMED_COUNTS] = { assumed_counts, "folded", SEVERITY_NOTE,
				   100 },
	[AUDIT_UNKNOWN_WEIGHTS] = { unknown_weights, "perf-script",
				    SEVERITY_WARNING, 100 },
	[AUDIT_SLOW_TICK] = { slow_tick, "gmon", SEVERITY_WARNING, 10 },
	[AUDIT_INFLATED_TOTAL] = { inflated_total, "gmon", SEVERITY_ERROR,
				   1.2 },
	[AUDIT_UNSAMPLED_CPU] = { unsampled_cpu, "gmon", SEVERITY_WARNING, 20 },
	[AUDIT_BLOCKED_TIME] = { blocked_time, "gmon", SEVERITY_WARNING, 31 },
	[AUDIT_DUPLICATE_SAMPLES] = { duplicate_samples, "gmon",
				      SEVERITY_WARNING, 10 },
	[AUDIT_COUNTER_WRAP] = { counter_wrap, "gmon", SEVERITY_ERROR, 2 },
	[AUDIT_PERCENT_OVER_100] = { percent_over_100, "gprof-report",
				     SEVERITY_NOTE, 100.17 },
	[AUDIT_PARTIAL_PROFILE] = { partial_profile, "gprof-report",
				    SEVERITY_WARNING, 90 },
	[AUDIT_TRUNCATED_FILE] = { truncated_file, "perf.data",
				   SEVERITY_WARNING, 4096 },
	[AUDIT_LOST_SAMPLES] = { lost_samples, "perf.data", SEVERITY_WARNING,
				 6 },
	[AUDIT_THROTTLED] = { throttled, "perf.data", SEVERITY_WARNING, 10 },
	[AUDIT_PROFILER_OVERHEAD] = { profiler_overhead, "gmon",
				      SEVERITY_WARNING, 11 },
	[AUDIT_SPINNING] = { spinning, "perf.data", SEVERITY_NOTE, 30 },
	[AUDIT_RACY_CALLS] = { racy_calls, "gmon", SEVERITY_NOTE, NAN },
	[AUDIT_LOST_CALLS] = { lost_calls, "recording", SEVERITY_WARNING, 7 },
	[AUDIT_MIXED_EVENTS] = { mixed_events, "perf.data", SEVERITY_NOTE, 2 },
	[AUDIT_KERNEL_EXCLUDED] = { kernel_excluded, "perf.data", SEVERITY_NOTE,
				    NAN },
	[AUDIT_UNATTRIBUTED] = { unattributed, "perf.data", SEVERITY_WARNING,
				 5 },
	[AUDIT_WRONG_BINARY] = { wrong_binary, "perf.data", SEVERITY_ERROR,
				 100 },
	[AUDIT_UNVERIFIED_BINARY] = { unverified_binary, "perf.data",
				      SEVERITY_WARNING, 100 },
	[AUDIT_STARTUP_ONLY] = { startup_only, "perf.data", SEVERITY_WARNING,
				 60 },
	[AUDIT_SUSPECT_SYMBOL] = { suspect_symbol, "gprof-report",
				   SEVERITY_WARNING, 6 },
	[AUDIT_SIGNAL_MASKED] = { signal_masked, "gmon", SEVERITY_WARNING, 11 },
	[AUDIT_BROKEN_STACKS] = { broken_stacks, "perf.data", SEVERITY_WARNING,
				  6 },
	[AUDIT_ESTIMATED_CALLERS] = { estimated_callers, "gmon", SEVERITY_NOTE,
				      100 },
	[AUDIT_NO_CALL_COUNTS] = { no_call_counts, "gmon", SEVERITY_NOTE, 0 },
	[AUDIT_NO_LINE_INFO] = { no_line_info, "perf.data", SEVERITY_NOTE,
				 100 },
	[AUDIT_SOURCE_MISSING] = { source_missing, "gmon", SEVERITY_NOTE, 1 },
	[AUDIT_SOURCE_CHANGED] = { source_changed, "gmon", SEVERITY_NOTE, 1 },
};

static void fires_on_its_fault(enum audit_code code)
{
	const struct code_case *rule = &rules[code];
	SCENE(rule->format);

	rule->build(&scene, true);

	const struct finding *found = scene_finding(&scene, code);

	if (!found) {
		fail_msg("%s did not fire", audit_code_name(code));
		return;
	}
	assert_string_equal(severity_names[found->severity],
			    severity_names[rule->severity]);
	if (isnan(rule->value) ? !isnan(found->value)
			       : !(fabs(found->value - rule->value) < 0.001))
		fail_msg("%s has the value %g", audit_code_name(code),
			 found->value);

	SCOPED(buffer_clear) struct buffer text = { 0 };

	assert_true(span_ends(
		span_of(finding_text(scene.audit, found, PART_HEADLINE, &text)),
		"."));
	assert_true(!finding_is_alarm(found) ||
		    (finding_text(scene.audit, found, PART_FIX, &text) &&
		     found->harms));
}

static void spares_its_neighbour(enum audit_code code)
{
	SCENE(rules[code].format);

	rules[code].build(&scene, false);
	if (scene_severity(&scene, code) < SEVERITY_SKIPPED)
		fail_msg("%s fired", audit_code_name(code));
}

static void check_code(void **state)
{
	const enum audit_code code =
		(enum audit_code)((const struct code_case *)*state - rules);

	if (!rules[code].build)
		return;
	fires_on_its_fault(code);
	spares_its_neighbour(code);
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_LEN(rules)];

	for (enum audit_code code = 0; code < ARRAY_LEN(rules); code++)
		tests[code] =
			(struct CMUnitTest){ audit_code_name(code), check_code,
					     .initial_state =
						     (void *)&rules[code] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
